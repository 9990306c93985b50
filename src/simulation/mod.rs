//! The driver: it builds regions from a scenario, runs them epoch by epoch, and gathers the summary.

mod gather;
mod plan;
mod report;
mod summary;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

pub use plan::{Execution, Layout};
pub use report::{ExecutionReport, RegionEffort};
pub(crate) use summary::Outcome;
pub use summary::Summary;

use crate::checks::{Findings, Impact, Jury, LinkChangeRate, MobilityFactor, Shape};
use crate::id::NodeId;
use crate::kernel::time::Time;
use crate::kernel::{Failure, panic_message};
use crate::observe::{Fates, Observation, Recorder};
use crate::region::{Cut, Regions};
use crate::scenario::{InputError, Scenario};
use crate::topology::{Changes, Topology};

/// Why a run has no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// The way it was asked to run does not suit the scenario.
    #[error(transparent)]
    Input(#[from] InputError),
    /// A model panicked or broke causality.
    #[error(transparent)]
    Failure(#[from] Failure),
    /// A result could not be written.
    #[error(transparent)]
    Output(#[from] std::io::Error),
}

/// Follows a run from outside, an epoch at a time.
pub(crate) trait Spectator {
    /// Whether it reads notes and the layers that `trace.layers` names.
    fn wants_details(&self) -> bool {
        false
    }

    /// The nodes whose frames it wants, in order.
    fn captured(&self) -> &[NodeId] {
        &[]
    }

    /// The run has reached `now`. The observations are those since the last call, in their final order.
    fn epoch(&mut self, _now: Time, _observations: &[Observation]) -> std::io::Result<()> {
        Ok(())
    }

    /// What was observed in an epoch that a failure ended. With several regions, some may have got further.
    fn cut_short(&mut self, _: &[Observation]) {}

    /// How the terrain was cut in the epoch that began at `since`.
    fn borders(&mut self, _since: Time, _cut: &Cut) {}

    /// A flag that, once set, ends the run at once with a partial result.
    fn interrupt(&self) -> Arc<AtomicBool> {
        Arc::default()
    }
}

impl Spectator for () {}

/// Keeps every observation.
impl Spectator for Vec<Observation> {
    fn wants_details(&self) -> bool {
        true
    }

    fn epoch(&mut self, _now: Time, observations: &[Observation]) -> std::io::Result<()> {
        self.extend_from_slice(observations);
        Ok(())
    }
}

/// Runs a scenario. All of the summary but its `execution` is the same however it is run.
///
/// ```
/// use terrane::{Execution, Scenario, Verdict};
///
/// let scenario = Scenario::from_toml(
///     r#"
///     duration = "1 min"
///     nodes.positions = [[0, 0], [200, 0], [400, 0]]
///     algorithm.name = "reverse-link"
///     "#,
/// )?;
/// let summary = terrane::run(&scenario, &Execution::default())?;
/// assert_eq!(summary.checks["mutex.safety"].verdict, Verdict::Held);
/// # Ok::<(), terrane::RunError>(())
/// ```
pub fn run(scenario: &Scenario, execution: &Execution) -> Result<Summary, RunError> {
    simulate(scenario, execution, &mut ()).map(|outcome| outcome.summary)
}

/// Everything that needs the true graph. It is followed only where something uses it.
struct Overview {
    topology: Topology,
    jury: Jury,
    link_changes: LinkChangeRate,
    shape: Option<Shape>,
}

pub(crate) fn simulate(
    scenario: &Scenario,
    execution: &Execution,
    spectator: &mut dyn Spectator,
) -> Result<Outcome, RunError> {
    let started = Instant::now();
    let (config, plan) = (&scenario.config, execution.plan(scenario)?);
    let (fates, interrupt) = (Arc::new(Fates::default()), spectator.interrupt());
    let layers = spectator.wants_details().then_some(&scenario.trace_layers[..]);
    let how = (plan.synchronisation, execution.lookahead, plan.threads);
    let mut regions = Regions::new(config, &scenario.movement, (plan.cut.clone(), plan.balances), how, || {
        Recorder::new(Arc::clone(&fates), layers, spectator.captured())
    })?;
    regions.interrupt_on(Arc::clone(&interrupt));

    let mut overview = (scenario.follows_graph || config.mac.is_ideal()).then(|| Overview {
        topology: Topology::new(&scenario.reach, Arc::clone(&config.faults)),
        jury: Jury::new(config, &scenario.checks),
        link_changes: LinkChangeRate::new(config.warm_up),
        shape: scenario.diameter.then(|| Shape::new(config.nodes, config.warm_up)),
    });
    let mut impact = Impact::new(&config.faults);
    let mut factor = scenario.mobility_factor.then(|| MobilityFactor::new(&scenario.movement, config.warm_up));
    let (mut now, mut observations, mut partial) = (Time::ZERO, Vec::new(), false);
    let setup_s = started.elapsed().as_secs_f64();
    while now < scenario.end && !partial {
        let mut end = (now + plan.epoch).min(if now < config.warm_up { config.warm_up } else { scenario.end });
        let mut changes = overview.as_mut().map_or_else(Changes::default, |overview| overview.topology.advance(end));
        let in_range = overview.iter().flat_map(|overview| overview.topology.pairs());
        let ran = regions.run(now..end, &changes.links, in_range.chain(changes.contacts.iter().map(|c| (c.a, c.b))));
        regions.take_observations(&mut observations);
        ran.inspect_err(|_| spectator.cut_short(&observations))?;

        partial = interrupt.load(Ordering::Relaxed);
        if partial {
            end = regions.rewind_to_slowest();
            observations.retain(|observation| observation.time < end);
            changes.forget_from(end);
        }
        if let Some(overview) = &mut overview {
            judging(end, || overview.jury.follow(&changes.links, &observations))?;
            overview.link_changes.follow(&changes.contacts);
            overview.shape.iter_mut().for_each(|shape| shape.follow(&changes.links));
        }
        impact.follow(&observations);
        factor.iter_mut().for_each(|factor| factor.sample_until(end));
        spectator.borders(now, regions.cut());
        spectator.epoch(end, &observations)?;
        if now < config.warm_up && end == config.warm_up {
            regions.end_warm_up(end);
        }
        now = end;
    }

    let mut findings = Findings::default();
    regions.tidy(now);
    // Before the regions go, and with them the packets that are still in flight.
    gather::fates(&fates, &mut findings);
    let (reports, account) = regions.finalize(now);
    let fingerprint = gather::stack(scenario, reports, now, &mut findings);
    findings.set("mobility.factor", factor.and_then(|factor| factor.value()));
    findings.set("mobility.link_changes", None::<f64>);
    impact.conclude(&mut findings);
    if let Some(overview) = overview {
        for (fault, pairs) in &overview.topology.severed {
            findings.set(format!("faults.{fault}.links_hit"), pairs.len());
        }
        overview.link_changes.conclude(now, &mut findings);
        overview.shape.into_iter().for_each(|shape| shape.conclude(now, &mut findings));
        judging(now, || overview.jury.conclude(now, &mut findings))?;
    }
    let execution = ExecutionReport {
        input_folder: scenario.input_folder.clone(),
        ..ExecutionReport::new(&plan, &account, now, [setup_s, started.elapsed().as_secs_f64()])
    };
    Ok(Outcome::new(scenario, fingerprint, findings, partial, execution))
}

/// A check may be the user's code, so its panic fails the run as a node's does.
fn judging(by: Time, work: impl FnOnce()) -> Result<(), Failure> {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    outcome.map_err(|panic| Failure::Entity { place: "a check".into(), time: by, cause: panic_message(&*panic) })
}
