//! The distributed algorithms, each written on the public [`algorithm`](crate::algorithm) API and nothing else.

mod mutex;

use crate::Registry;

pub(crate) fn register(registry: Registry) -> Registry {
    mutex::register(registry)
}
