//! The distributed algorithms, each written on the public [`algorithm`](crate::algorithm) API and nothing else.

mod election;
mod mutex;

use crate::Registry;

pub(crate) fn register(registry: Registry) -> Registry {
    election::register(mutex::register(registry))
}
