//! A parallel, conservative discrete-event simulator for mobile ad hoc networks and the distributed algorithms that
//! run on them. One scenario and seed give one result, on any number of threads.
//!
//! - [`Scenario`] and [`run`] do from code what `terrane run` does.
//! - [`algorithm`] is for writing your own algorithm, and [`testing`] for testing it on scripted cases.
//! - [`routing`] and [`mobility`] are for your own protocols and movement.
//! - [`Estimate`] and [`chart`] are for your own analysis of a sweep.
//! - [`kernel`] is the general simulation kernel underneath.

mod algorithms;
mod catalogue;
mod checks;
pub mod cli;
mod experiment;
mod faults;
mod heights;
mod id;
pub mod kernel;
pub mod mobility;
mod observe;
mod options;
mod radio;
mod region;
mod registry;
mod report;
mod results;
mod routers;
mod scenario;
mod simulation;
mod space;
mod stack;
pub mod testing;
mod topology;
mod units;

pub use checks::{Check, Verdict};
pub use experiment::hunt::{CaseSize, Counterexample, Hunt, HuntReport};
pub use experiment::statistics::Estimate;
pub use id::NodeId;
pub use kernel::random::Random;
pub use kernel::time::{Duration, Time};
pub use observe::Percentiles;
pub use options::{Invalid, Options, Setting};
pub use region::Lookahead;
pub use registry::Registry;
pub use report::chart;
pub use scenario::{Document, InputError, Scenario};
pub use simulation::{Execution, ExecutionReport, Layout, RegionEffort, RunError, Summary, run};
pub use space::{Point, Rect};
pub use stack::{algorithm, routing};
pub use units::{Metres, Speed};

/// What the macros expand to. It is no part of the API.
#[doc(hidden)]
pub mod macro_support {
    pub use serde_json::{Value, json};

    pub use crate::options::{Field, Setting, read_choice, within};
}
