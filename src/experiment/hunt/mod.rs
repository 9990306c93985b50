//! Looking for a run that violates a check, and shrinking it to a case that a person can follow.

mod aim;
mod case;
mod explicit;
mod lab;
mod shrink;
mod story;
mod trial;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use case::Case;
pub(crate) use lab::PANIC;
use lab::{Finding, Lab};
use rayon::prelude::*;
use serde::Serialize;

use crate::options::Invalid;
use crate::registry::Registry;
use crate::scenario::faults::options::FaultKind;
use crate::scenario::{Document, InputError, Scenario};

const FORMAT: u32 = 1;
const MOST_SEEDS: u64 = 1_000_000_000;
/// A case with more nodes than this is looked for again in smaller networks.
const FEW_NODES: u32 = 3;
const SEEDS_PER_SIZE: u64 = 300;

/// A search for a violation: what `terrane hunt` does.
///
/// ```
/// use terrane::{Document, Hunt, Registry};
///
/// let scenario = r#"
///     duration = "20 s"
///     nodes.count = 4
///     mac.protocol = "ideal"
///     algorithm.name = "reverse-link"
/// "#;
/// let registry = Registry::standard();
/// let report = Hunt::new(&Document::parse(scenario)?, &registry)?.run(20)?;
/// assert!(report.counterexample.is_none());
/// # Ok::<(), terrane::InputError>(())
/// ```
pub struct Hunt<'a> {
    lab: Lab<'a>,
    base: Case,
    scenario: Scenario,
    warnings: Vec<InputError>,
}

/// What a hunt found, as `hunt.json` holds it. It is the same on any number of threads.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct HuntReport {
    /// The number of the file format.
    pub format: u32,
    /// The version of Terrane that made it.
    pub version: String,
    /// Whether it was interrupted.
    pub partial: bool,
    /// The seeds that were tried, up to the first that failed.
    pub seeds: u64,
    /// The first violation, shrunk.
    pub counterexample: Option<Counterexample>,
    /// If there was none: what the runs exercised, as counts by name.
    pub coverage: BTreeMap<String, u64>,
}

/// A small scenario that violates a check.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Counterexample {
    /// The seed that first showed the violation.
    pub seed: u64,
    /// The check that fails, or `panic`.
    pub check: String,
    /// How it fails.
    pub explanation: String,
    /// The size of the case as it was found.
    pub found: CaseSize,
    /// Its size after shrinking.
    pub shrunk: CaseSize,
    /// The events that lead to the violation, a line each.
    pub story: Vec<String>,
    /// The scenario in TOML, with its input files inside it.
    pub scenario: String,
}

/// How much there is to a case.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct CaseSize {
    /// Nodes.
    pub nodes: u32,
    /// Faults.
    pub faults: usize,
    /// Requests for the critical section.
    pub requests: usize,
    /// Simulated seconds.
    pub duration_s: f64,
}

type Coverage = BTreeMap<String, u64>;

impl<'a> Hunt<'a> {
    /// Prepares a hunt on a scenario, whose `[hunt]` table says which faults to inject.
    pub fn new(document: &Document, registry: &'a Registry) -> Result<Hunt<'a>, InputError> {
        let scenario = Scenario::new(document, registry)?;
        let Some(algorithm) = &scenario.config.algorithm else {
            return Err(document.locate(Invalid::new("algorithm.name", "a hunt needs an algorithm to check; name one")));
        };
        let mut warnings = scenario.warnings().to_vec();
        if scenario.hunt.faults.iter().flatten().any(|kind| *kind == FaultKind::Crash)
            && !algorithm.profile.survives_crashes
        {
            let problem = format!("{} does not claim to survive crashes, so expect a violation", algorithm.name);
            warnings.push(document.locate(Invalid::new("hunt.faults", problem)));
        }
        let lab = Lab { registry, folder: document.folder.clone(), check: None, interrupt: Arc::default() };
        Ok(Hunt { lab, base: Case::new(document, &scenario), scenario, warnings })
    }

    /// Looks for violations of this check alone.
    pub fn only(mut self, check: &str) -> Result<Hunt<'a>, InputError> {
        let names = self.lab.check_names(&self.base);
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        let place = crate::options::read_choice(&check.into(), &names);
        self.lab.check = Some(names[place.map_err(|problem| InputError::in_flag("--check", problem))?].into());
        Ok(self)
    }

    /// Tries this many seeds, counting up from the scenario's, on the threads of the current rayon pool.
    pub fn run(&self, seeds: u64) -> Result<HuntReport, InputError> {
        self.run_watched(seeds, &|_| {})
    }

    pub(crate) fn warnings(&self) -> &[InputError] {
        &self.warnings
    }

    pub(crate) fn interrupt_on(&mut self, flag: Arc<AtomicBool>) {
        self.lab.interrupt = flag;
    }

    pub(crate) fn validate(&self, seeds: u64) -> Result<(), InputError> {
        let most = MOST_SEEDS.min(i64::MAX as u64 - self.scenario.config.seed + 1);
        let problem = || InputError::in_flag("--seeds", format!("it must be from 1 to {most}"));
        (1..=most).contains(&seeds).then_some(()).ok_or_else(problem)
    }

    /// `progress` is told how many seeds are done, or none once a violation is being shrunk.
    pub(crate) fn run_watched(
        &self,
        seeds: u64,
        progress: &(dyn Fn(Option<u64>) + Sync),
    ) -> Result<HuntReport, InputError> {
        self.validate(seeds)?;
        let first = self.scenario.config.seed;
        let (found, coverage) = search(&self.lab, &self.base, first..first + seeds, &|done| progress(Some(done)));
        let tried = coverage.get("seeds").copied().unwrap_or(0);
        if found.is_none() && !self.lab.is_interrupted() && !coverage.contains_key("runs") {
            return Err(InputError::in_flag("--seeds", "none of these seeds gives a scenario that can run"));
        }
        Ok(HuntReport {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            seeds: found.as_ref().map_or(tried, |(seed, _)| seed - first + 1),
            coverage: if found.is_some() { Coverage::new() } else { coverage },
            counterexample: found.map(|(seed, finding)| {
                progress(None);
                self.explain(seed, finding)
            }),
            partial: self.lab.is_interrupted(),
        })
    }

    fn explain(&self, seed: u64, finding: Finding) -> Counterexample {
        let lab = Lab { check: Some(finding.check.clone()), ..self.lab.clone() };
        let found = finding.size();
        let mut best = shrink::shrink(&lab, finding);
        // Taking a node away shifts all timing, so a smaller case is often easier to find afresh.
        let sizes = 2..best.size().nodes.min(2 * FEW_NODES);
        for nodes in sizes.filter(|_| best.size().nodes > FEW_NODES).collect::<Vec<_>>() {
            let smaller = self.base.resized(nodes, &self.scenario).filter(|case| lab.scenario(case).is_some());
            let seeds = seed..seed.saturating_add(SEEDS_PER_SIZE).min(i64::MAX as u64);
            if let Some((_, again)) = smaller.and_then(|case| search(&lab, &case, seeds, &|_| {}).0) {
                best = shrink::shrink(&lab, again);
                break;
            }
        }
        let story = story::tell(&lab, &best);
        let case = explicit::with_files(&best.case, &best.scenario, &lab.folder);
        Counterexample {
            seed,
            found,
            shrunk: best.size(),
            scenario: case.to_toml(&format!("{}: {}", best.check, best.explanation)),
            story,
            check: best.check,
            explanation: best.explanation,
        }
    }
}

/// The lowest seed that shows a violation. Every lower seed is always tried, so the threads cannot change which.
fn search(
    lab: &Lab,
    base: &Case,
    seeds: std::ops::Range<u64>,
    progress: &(dyn Fn(u64) + Sync),
) -> (Option<(u64, Finding)>, Coverage) {
    let (next, limit, done) = (AtomicU64::new(seeds.start), AtomicU64::new(seeds.end), AtomicU64::new(0));
    let work = |_| {
        let mut coverage = Coverage::new();
        loop {
            let seed = next.fetch_add(1, Ordering::Relaxed);
            if seed >= limit.load(Ordering::Relaxed) || lab.is_interrupted() {
                return (None, coverage);
            }
            if let Some(finding) = trial::run(lab, base, seed, &mut coverage) {
                limit.fetch_min(seed, Ordering::Relaxed);
                return (Some((seed, finding)), coverage);
            }
            progress(done.fetch_add(1, Ordering::Relaxed) + 1);
        }
    };
    let (found, parts): (Vec<_>, Vec<_>) = (0..rayon::current_num_threads()).into_par_iter().map(work).unzip();
    let mut coverage = Coverage::new();
    parts.into_iter().flatten().for_each(|(name, count)| *coverage.entry(name).or_default() += count);
    (found.into_iter().flatten().min_by_key(|(seed, _)| *seed), coverage)
}
