//! One seed: vary the timing, add faults one at a time by rehearsal, and let the network settle.

use super::Coverage;
use super::aim::Marksman;
use super::case::Case;
use super::lab::{Finding, Lab, Run};
use crate::algorithm::Load;
use crate::faults::Incident;
use crate::id::{NodeId, Purpose};
use crate::kernel::random::Random;
use crate::kernel::time::{Duration, Time};
use crate::scenario::{Scenario, faults};

/// Checks that fail at an instant, so a run need not settle to show them.
const SAFETY: [&str; 1] = ["mutex.safety"];
const RETURN_TIME: Duration = Duration::from_secs(10);

/// Uniform in its logarithm, so that every order of magnitude gets its share.
pub(super) fn spread(random: &mut Random, low: f64, high: f64) -> f64 {
    low * libm::pow(high.max(low) / low, random.unit())
}

pub(super) fn run(lab: &Lab, base: &Case, seed: u64, coverage: &mut Coverage) -> Option<Finding> {
    let mut count = |name: &str, amount: u64| *coverage.entry(name.into()).or_default() += amount;
    count("seeds", 1);
    let mut random = Purpose::Hunt.stream(seed, NodeId(0));
    let (mut case, scenario) = prepare(lab, base.clone().with("seed", seed), &mut random)?;
    let (active, kinds) = (scenario.end - Time::ZERO, scenario.hunt.faults.clone().unwrap_or_default());
    // Faults that recur are written out, so that they stay as they are when the run's length changes.
    let mut incidents = scenario.config.faults.incidents.clone();
    let strikes = if kinds.is_empty() { 0 } else { 1 + random.below(scenario.hunt.max_faults.into()) };
    let longest = base.time("duration").unwrap_or(active).mul_f64(0.5);
    let mut horizon = Time::ZERO;
    for strike in 0..=strikes {
        case = case.with_value("faults", incidents.iter().map(faults::write).collect::<Vec<_>>());
        let attempt = if strike == strikes {
            settle(lab, case.clone(), &scenario, &incidents)
        } else {
            // Half of the later faults come close behind the last, while the algorithm is still recovering.
            let left = scenario.end - horizon;
            let soon = strike > 0 && random.chance(0.5);
            horizon +=
                if soon { left.mul_f64(spread(&mut random, 1e-4, 1.0)) } else { random.jitter(left).mul_f64(0.7) };
            case.clone().with("duration", (horizon - Time::ZERO).max(Duration::from_nanos(1)))
        };
        let run = match lab.judge(&attempt, lab.run(&attempt, false)?) {
            Ok(finding) => return Some(finding),
            Err(run) => run,
        };
        count("runs", 1);
        if strike == strikes {
            tally(&run, &mut count);
        } else {
            let mut marksman = Marksman::new(&scenario, &run.observations, horizon, longest, &mut random);
            count(&format!("aimed.{}", marksman.moment()), 1);
            incidents.extend(marksman.shoot(&kinds));
        }
    }
    None
}

/// The case for this seed, whose duration is the time in which things happen.
fn prepare(lab: &Lab, mut case: Case, random: &mut Random) -> Option<(Case, Scenario)> {
    let mut scenario = lab.scenario(&case)?;
    let workload = scenario.config.algorithm.as_ref()?.workload.clone();
    let mut adopt = |case: &mut Case, changed: Case| {
        lab.scenario(&changed).into_iter().for_each(|valid| (*case, scenario) = (changed.clone(), valid));
    };
    let Some(workload) = workload else { return Some((case, scenario)) };
    // Service is owed only in a connected network, and the nodes will go back to where they began.
    if case.get("script.links").is_null() {
        let connected = case.clone().with("nodes.connected", true);
        adopt(&mut case, connected);
    }
    let (pace, think, inside) = (random.below(10), spread(random, 0.2, 2.0), spread(random, 0.1, 1.0));
    if case.get("hunt.vary_timing") != false && workload.load != Some(Load::Scripted) {
        let pace = [1.0, 1.0, 1.0, 1.0, 1.0, 0.1, 0.1, 0.1, 0.01, 0.01][pace as usize];
        let scaled =
            |span: Duration, factor: f64| Duration::from_micros(span.mul_f64(pace * factor).as_nanos().div_ceil(1000));
        // Sections are never made longer, since a lease may be sized to them.
        let paced = (case.clone().with("duration", scaled(case.time("duration")?, 1.0)))
            .with("algorithm.think_time", scaled(workload.think_time, think))
            .with("algorithm.critical_section", scaled(workload.critical_section, inside));
        adopt(&mut case, paced);
    }
    Some((case, scenario))
}

/// Stops requests and movement, and goes on until progress is overdue.
fn settle(lab: &Lab, mut case: Case, scenario: &Scenario, incidents: &[Incident]) -> Case {
    let active = scenario.end - Time::ZERO;
    let edges = incidents.iter().flat_map(|incident| [incident.during.start, incident.during.end]);
    let quiet = edges.filter(|edge| *edge < Time::NEVER).fold(scenario.end, Time::max) - Time::ZERO;
    let workload = scenario.config.algorithm.as_ref().and_then(|algorithm| algorithm.workload.as_ref());
    let mut backlog = Duration::ZERO;
    if let Some(workload) = workload {
        case =
            case.with("algorithm.stop_requests_at", workload.stop_requests_at.map_or(active, |stop| stop.min(active)));
        backlog = workload.critical_section * scenario.config.nodes;
    }
    if lab.check.as_ref().is_some_and(|check| SAFETY.contains(&check.as_str())) {
        return case.with("duration", quiet + backlog);
    }
    let settling = &scenario.movement.settling;
    let mut return_time = Duration::ZERO;
    if scenario.filled["mobility"]["model"] != "static" {
        case = case.with("mobility.stop_at", settling.stop_at.map_or(active, |stop| stop.min(active)));
        return_time = settling.return_time.or(workload.map(|_| RETURN_TIME)).unwrap_or_default();
        case = case.with("mobility.return_time", Some(return_time).filter(|span| *span > Duration::ZERO));
    }
    case.with("duration", quiet + return_time + backlog + scenario.checks.patience.unwrap_or_default() * 2)
}

fn tally(run: &Run, count: &mut impl FnMut(&str, u64)) {
    let Ok(summary) = &run.result else { return };
    for (name, check) in &summary.checks {
        count(&format!("checks.{name}.{}", check.verdict.name()), 1);
    }
    for incident in &run.scenario.config.faults.incidents {
        let (kind, prefix) = (faults::kind_of(&incident.harm).name(), format!("faults.{}.", incident.id));
        for (name, value) in summary.metrics.range(prefix.clone()..) {
            let Some(what) = name.strip_prefix(&prefix) else { break };
            count(&format!("faults.{kind}.{what}"), value.as_u64().unwrap_or(0));
        }
    }
    summary.metric("mutex.entries").into_iter().for_each(|entries| count("entries", entries as u64));
    count("simulated_s", summary.execution.simulated_s as u64);
}
