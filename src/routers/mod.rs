//! The routing protocols, each written on the [`Router`](crate::routing::Router) trait.

mod aodv;
mod buffer;
mod fixed;
mod recent;
mod serial;

use crate::Registry;

pub(crate) fn register(registry: Registry) -> Registry {
    registry.with_router::<fixed::Fixed>().with_router::<aodv::Aodv>()
}
