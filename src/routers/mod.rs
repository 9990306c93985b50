//! The routing protocols, each written on the [`Router`](crate::routing::Router) trait.

mod aodv;
mod bellman_ford;
mod buffer;
mod dsdv;
mod dsr;
mod fixed;
mod pace;
mod recent;
mod serial;

use crate::Registry;

pub(crate) fn register(registry: Registry) -> Registry {
    registry
        .with_router::<fixed::Fixed>()
        .with_router::<aodv::Aodv>()
        .with_router::<dsr::Dsr>()
        .with_router::<dsdv::Dsdv>()
        .with_router::<bellman_ford::BellmanFord>()
}
