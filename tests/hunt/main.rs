//! Faults, and the hunt for violations.

mod command;
mod faults;
mod finds;
mod flawed;
#[path = "../engine/support.rs"]
#[expect(dead_code, reason = "the other test programs use the rest")]
mod support;
