//! Many runs of one scenario.

pub mod hunt;
pub mod statistics;
pub(crate) mod sweep;
