//! The physical layer: timing, propagation and one node's receiver.

mod bit_errors;
mod channel;
mod options;
mod phy;
mod realism;
mod receiver;
mod variation;

pub(crate) use bit_errors::Exposure;
pub(crate) use channel::{Channel, Level};
pub(crate) use options::{EnergyOptions, RadioOptions};
pub(crate) use phy::{Phy, Rate, Standard};
pub(crate) use receiver::{Radio, Reception};
pub(crate) use variation::Passage;
