//! Many runs of one scenario.

pub mod hunt;
