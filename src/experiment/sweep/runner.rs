//! Making runs on this machine.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rayon::prelude::*;

use super::plan::{Point, digest};
use super::store::Ending;
use super::{Plan, RunId, Store};
use crate::kernel::panic_message;
use crate::registry::Registry;
use crate::scenario::Scenario;
use crate::simulation::{Execution, Outcome, Spectator, Summary, simulate};

pub(super) enum Mishap {
    /// Of this run, for good.
    Failure(String),
    /// An input file is no longer what the plan was made from.
    InputChanged(String),
}

struct Stoppable(Arc<AtomicBool>);

impl Spectator for Stoppable {
    fn interrupt(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.0)
    }
}

pub(super) fn attempt(
    plan: &Plan,
    point: &Point,
    seed: u64,
    registry: &Registry,
    interrupt: &Arc<AtomicBool>,
) -> Result<Outcome, Mishap> {
    let build = |seed| plan.document(point, seed).and_then(|keys| Scenario::new(&keys, registry));
    let is_planned = |scenario: &Scenario| digest(&scenario.filled["inputs"]) == point.inputs;
    let run = || match build(seed) {
        Ok(scenario) if is_planned(&scenario) => {
            let outcome = simulate(&scenario, &Execution::sequential(), &mut Stoppable(Arc::clone(interrupt)));
            outcome.map_err(|error| Mishap::Failure(error.to_string()))
        }
        Ok(scenario) => Err(Mishap::InputChanged(format!("their hashes are now {}", scenario.filled["inputs"]))),
        // The first seed was checked, so this tells a seed with no connected layout from a file that went away.
        Err(error) if build(plan.first_seed).is_ok_and(|first| is_planned(&first)) => {
            Err(Mishap::Failure(error.problem))
        }
        Err(error) => Err(Mishap::InputChanged(error.to_string())),
    };
    // The simulation catches a panic in a node or a check; this is for one while it is set up or watched.
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| Err(Mishap::Failure(panic_message(&*panic))))
}

/// Makes and stores the runs on the current rayon pool, telling `watch` how many are done.
pub(crate) fn run_here(
    store: &Store,
    runs: &[RunId],
    registry: &Registry,
    interrupt: &Arc<AtomicBool>,
    watch: &(dyn Fn(u64) + Sync),
) -> io::Result<()> {
    let done = AtomicU64::new(0);
    // One at a time from a shared queue, as runs differ in length by orders of magnitude.
    runs.iter().take_while(|_| !interrupt.load(Ordering::Relaxed)).par_bridge().try_for_each(|&run| {
        let ending = match attempt(&store.plan, &store.plan.points[run.point], run.seed, registry, interrupt) {
            Ok(outcome) if outcome.summary.partial => return Ok(()),
            Ok(Outcome { summary: Summary { fingerprint, metrics, checks, .. }, histograms, .. }) => {
                Ending::Finished { fingerprint, metrics, histograms, checks }
            }
            Err(Mishap::Failure(cause)) => Ending::Failed(cause),
            Err(Mishap::InputChanged(how)) => {
                return Err(io::Error::other(format!("the input files changed during the sweep: {how}")));
            }
        };
        store.write(run, ending).map(|()| watch(done.fetch_add(1, Ordering::Relaxed) + 1))
    })
}
