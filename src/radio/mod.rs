//! The physical layer: timing, propagation and one node's receiver.

mod channel;
mod options;
mod phy;
mod receiver;

pub(crate) use channel::{Channel, Level};
pub(crate) use options::{EnergyOptions, RadioOptions};
pub(crate) use phy::{Phy, Rate};
pub(crate) use receiver::{Radio, Reception};
