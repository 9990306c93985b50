//! The routing protocols, each written on the [`Router`](crate::routing::Router) trait.

mod fixed;

use crate::Registry;

pub(crate) fn register(registry: Registry) -> Registry {
    registry.with_router::<fixed::Fixed>()
}
