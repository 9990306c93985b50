//! Every key does what its help says, and the corner cases that other simulators have got wrong.

mod corners;
mod effects;
#[path = "../engine/support.rs"]
mod support;
