//! The models that Terrane ships.

use crate::{Registry, algorithms, mobility, routers};

impl Registry {
    /// All that Terrane ships.
    pub fn standard() -> Registry {
        let registry =
            Registry::built_in().with_mobility::<mobility::Still>().with_mobility::<mobility::RandomWaypoint>();
        algorithms::register(routers::register(registry))
    }
}
