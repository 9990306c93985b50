//! Mutual exclusion for mobile ad hoc networks.

mod derhab;
mod outbox;
mod reverse_link;
mod sigma;
mod stamp;

use crate::Registry;

pub(crate) fn register(registry: Registry) -> Registry {
    registry
        .with_algorithm::<reverse_link::ReverseLink>()
        .with_algorithm::<derhab::Derhab>()
        .with_algorithm::<sigma::Sigma>()
}
