//! Running one case and judging it.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::CaseSize;
use super::case::Case;
use crate::id::NodeId;
use crate::kernel::Failure;
use crate::kernel::time::{Duration, Time};
use crate::observe::{Event, Observation};
use crate::registry::Registry;
use crate::scenario::{Document, Scenario};
use crate::simulation::{Execution, RunError, Spectator, Summary, simulate};

/// What stands for the check when a model panics.
pub(crate) const PANIC: &str = "panic";

#[derive(Clone)]
pub(super) struct Lab<'a> {
    pub registry: &'a Registry,
    pub folder: PathBuf,
    /// The only check that counts, if not all do.
    pub check: Option<String>,
    pub interrupt: Arc<AtomicBool>,
}

pub(super) struct Run {
    pub scenario: Scenario,
    pub observations: Vec<Observation>,
    pub result: Result<Summary, Failure>,
}

/// A case that violates a check.
pub(super) struct Finding {
    pub case: Case,
    pub scenario: Scenario,
    pub observations: Vec<Observation>,
    pub check: String,
    pub explanation: String,
    pub time: Time,
    pub nodes: Vec<NodeId>,
}

struct Witness {
    observations: Vec<Observation>,
    details: bool,
    interrupt: Arc<AtomicBool>,
}

impl Spectator for Witness {
    fn wants_details(&self) -> bool {
        self.details
    }

    fn epoch(&mut self, _: Time, observations: &[Observation]) -> std::io::Result<()> {
        self.observations.extend_from_slice(observations);
        Ok(())
    }

    fn cut_short(&mut self, observations: &[Observation]) {
        self.observations.extend_from_slice(observations);
    }

    fn interrupt(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.interrupt)
    }
}

impl Lab<'_> {
    pub fn is_interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
    }

    /// None if the case is not a valid scenario, as happens to some of the changes that a hunt tries.
    pub fn scenario(&self, case: &Case) -> Option<Scenario> {
        Scenario::new(&Document::of_value(case.keys.clone(), "hunt", &self.folder), self.registry).ok()
    }

    /// None if the case is not valid, or the hunt was interrupted.
    pub fn run(&self, case: &Case, details: bool) -> Option<Run> {
        let mut scenario = self.scenario(case)?;
        scenario.mobility_factor = false;
        // Among a few nodes, stopping to index them costs more than it saves.
        let epoch = (scenario.config.nodes <= 32).then_some(Duration::from_secs(30));
        let mut witness = Witness { observations: Vec::new(), details, interrupt: Arc::clone(&self.interrupt) };
        let result = match simulate(&scenario, &Execution { epoch, ..Execution::sequential() }, &mut witness) {
            Ok(outcome) => Ok(outcome.summary),
            Err(RunError::Failure(failure)) => Err(failure),
            Err(RunError::Input(_) | RunError::Output(_)) => return None,
        };
        (!self.is_interrupted()).then_some(Run { scenario, observations: witness.observations, result })
    }

    /// The earliest violation that counts, or else the run back.
    pub fn judge(&self, case: &Case, run: Run) -> Result<Finding, Box<Run>> {
        let counts = |name: &str| self.check.as_ref().is_none_or(|check| check == name);
        let violation = match &run.result {
            Ok(summary) => {
                let violations = summary.violations().filter(|(name, _)| counts(name)).map(|(name, check)| {
                    let time = check.time_s.map_or(run.scenario.end, |time| Time::ZERO + Duration::from_secs_f64(time));
                    (time, name.to_owned(), check.explanation.clone(), check.nodes.clone())
                });
                violations.min()
            }
            Err(failure) => {
                let time = if let Failure::Entity { time, .. } = failure { *time } else { Time::ZERO };
                Some((time, PANIC.to_owned(), failure.to_string(), Vec::new()))
            }
        };
        let Some((time, check, explanation, nodes)) = violation else { return Err(run.into()) };
        let Run { scenario, observations, .. } = run;
        Ok(Finding { case: case.clone(), scenario, observations, check, explanation, time, nodes })
    }

    pub fn check_names(&self, case: &Case) -> Vec<String> {
        let run = self.run(&case.clone().with("duration", Duration::from_nanos(1)), false);
        let checks = run.and_then(|run| run.result.ok()).map(|summary| summary.checks).unwrap_or_default();
        checks.into_keys().chain([PANIC.into()]).collect()
    }
}

impl Finding {
    pub fn size(&self) -> CaseSize {
        CaseSize {
            nodes: self.scenario.config.nodes,
            faults: self.scenario.config.faults.incidents.len(),
            requests: self.observations.iter().filter(|seen| matches!(seen.event, Event::Request { .. })).count(),
            duration_s: self.scenario.end.as_secs_f64(),
        }
    }
}
