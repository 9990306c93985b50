//! The algorithms that Terrane ships. They use the public algorithm API and nothing else.

pub(crate) mod mutex;
