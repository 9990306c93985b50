//! The models that Terrane ships.

use crate::{Registry, algorithms, mobility, routers};

impl Registry {
    /// All that Terrane ships.
    pub fn standard() -> Registry {
        let registry = Registry::built_in()
            .with_mobility::<mobility::Still>()
            .with_mobility::<mobility::RandomWaypoint>()
            .with_mobility::<mobility::RandomWalk>()
            .with_mobility::<mobility::GaussMarkov>()
            .with_mobility::<mobility::Group>()
            .with_mobility::<mobility::glomosim::Waypoints>();
        algorithms::register(routers::register(registry))
    }
}
