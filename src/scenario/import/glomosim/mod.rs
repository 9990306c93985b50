//! GloMoSim's scenarios.

pub(super) mod places;
mod words;
