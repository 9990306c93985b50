//! The routing protocols, each written on the [`Router`](crate::routing::Router) trait.

mod fixed;

pub(crate) use fixed::Fixed;
