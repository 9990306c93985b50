//! A run's folder. Each file appears whole or not at all, and `summary.json` appears after the data.

mod files;
mod glomo_stat;
mod pcap;
pub(crate) mod replay;
pub(crate) mod sequence;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

pub(crate) use files::*;
use glomo_stat::GlomoStat;
use pcap::Captures;
use replay::{Camera, Replay};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::algorithm::Problem;
use crate::id::NodeId;
use crate::kernel::time::Time;
use crate::observe::{Event, Histograms, Observation};
use crate::region::Cut;
use crate::scenario::{InputError, SUMMARY_FORMAT, Scenario};
use crate::simulation::{Execution, Outcome, Summary};

pub(crate) const SUMMARY: &str = "summary.json";
pub(crate) const HISTOGRAMS: &str = "histograms.json";
pub(crate) const NODES: &str = "nodes.csv";
pub(crate) const TIMELINE: &str = "timeline.csv";
pub(crate) const TRACE: &str = "trace.jsonl";
const GLOMO_STAT: &str = "glomo.stat";
const REPLAY: &str = "replay.json";
const HISTOGRAMS_FORMAT: u32 = 1;
/// All that a run may write.
const FILES: &[&str] = &[SUMMARY, HISTOGRAMS, NODES, TIMELINE, TRACE, GLOMO_STAT, REPLAY, REPORT];

#[derive(Serialize, Deserialize)]
pub(crate) struct HistogramFile {
    pub format: u32,
    pub histograms: Histograms,
}

/// What a run's report is made from.
pub(crate) struct SavedRun {
    pub summary: Summary,
    pub histograms: Histograms,
    pub replay: Replay,
}

impl SavedRun {
    pub fn read(folder: &Path) -> Result<SavedRun, InputError> {
        Ok(SavedRun {
            summary: read_json(&folder.join(SUMMARY), SUMMARY_FORMAT)?,
            histograms: read_json::<HistogramFile>(&folder.join(HISTOGRAMS), HISTOGRAMS_FORMAT)?.histograms,
            replay: read_json(&folder.join(REPLAY), replay::FORMAT)?,
        })
    }
}

pub(crate) struct RunFolder {
    path: PathBuf,
    trace: Option<AtomicFile>,
    captures: Captures,
    several_resources: bool,
    /// What a trace of movement calls each node, if anything.
    names: Vec<String>,
    glomo_stat: Option<GlomoStat>,
    camera: Camera,
    reached: Time,
}

impl RunFolder {
    /// Refuses a folder that holds the results of anything but this scenario, unless told to replace them.
    pub fn open(
        path: &Path,
        scenario: &Scenario,
        trace: bool,
        pcap: &[u32],
        replace: bool,
    ) -> Result<RunFolder, InputError> {
        let refuse = |problem: String| InputError::in_flag("--out", problem);
        let earlier = fs::read(path.join(SUMMARY)).ok().and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
        let repeats =
            earlier.is_some_and(|e| e["scenario"] == scenario.filled && e["version"] == env!("CARGO_PKG_VERSION"));
        let captured = pcap::choose(pcap, &scenario.config)?;
        if let Some(file) = written(path).next().filter(|_| !repeats && !replace) {
            let (folder, name) = (path.display(), file.file_name().unwrap_or_default().display());
            return Err(refuse(format!(
                "{folder} holds the {name} of another run; choose another folder, or add --force"
            )));
        }
        fs::create_dir_all(path).map_err(|error| refuse(format!("cannot create {}: {error}", path.display())))?;
        // Made now in any case, so that a folder that cannot be written is found before the run rather than after.
        let file = AtomicFile::create(path.join(TRACE)).map_err(|error| refuse(error.to_string()))?;
        let problem = scenario.config.algorithm.as_ref().map(|algorithm| &algorithm.profile.problem);
        let several_resources = matches!(problem, Some(Problem::Mutex { resources: 2.., .. }));
        let names = scenario.movement.names().to_vec();
        let glomo_stat = scenario.glomo_stat.then(|| GlomoStat::new(&scenario.config));
        let (trace, camera) = (trace.then_some(file), Camera::new(scenario));
        Ok(RunFolder {
            path: path.to_owned(),
            trace,
            captures: Captures::create(path, captured, &scenario.config).map_err(|error| refuse(error.to_string()))?,
            several_resources,
            names,
            glomo_stat,
            camera,
            reached: Time::ZERO,
        })
    }

    pub fn is_tracing(&self) -> bool {
        self.trace.is_some() || self.glomo_stat.is_some()
    }

    pub fn captured(&self) -> &[NodeId] {
        &self.captures.nodes
    }

    pub fn note_borders(&mut self, since: Time, cut: &Cut) {
        self.camera.note_borders(since, cut);
    }

    pub fn follow(&mut self, now: Time, observations: &[Observation]) -> io::Result<()> {
        self.reached = now;
        observations.iter().for_each(|observation| self.camera.observe(observation));
        self.glomo_stat.iter_mut().for_each(|stat| stat.follow(observations));
        self.captures.follow(observations)?;
        let Some(trace) = &mut self.trace else { return Ok(()) };
        let line = |observation: &Observation| {
            let mut line = observation.to_json(self.several_resources);
            self.names.get(observation.node.index()).into_iter().for_each(|name| line["node_name"] = (**name).into());
            line
        };
        let mut traced = observations.iter().filter(|observation| !matches!(observation.event, Event::Captured(_)));
        trace.append(|out| traced.try_for_each(|observation| writeln!(out, "{}", line(observation))))
    }

    /// Fails rather than replace, unasked, a result that this one does not reproduce.
    pub fn write(
        self,
        (scenario, execution): (&mut Scenario, &Execution),
        outcome: &Outcome,
        replace: bool,
        interrupt: &AtomicBool,
    ) -> io::Result<SavedRun> {
        let earlier =
            fs::read(self.path.join(SUMMARY)).ok().and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
        let same = |earlier: &Value| {
            earlier["fingerprint"] == outcome.summary.fingerprint && earlier["scenario"] == outcome.summary.scenario
        };
        if !earlier.as_ref().is_some_and(same) {
            if !replace && earlier.is_some_and(|earlier| earlier["partial"] != true) {
                let folder = self.path.display();
                return Err(io::Error::other(format!(
                    "{folder} holds a complete result that differs from this one; it was kept"
                )));
            }
            // So that no file of the earlier run can pass for this one's.
            written(&self.path).try_for_each(|path| remove(&path))?;
            remove_report(&self.path)?;
        }
        self.trace.map_or(Ok(()), AtomicFile::commit)?;
        self.captures.commit()?;
        let histograms = HistogramFile { format: HISTOGRAMS_FORMAT, histograms: outcome.histograms.clone() };
        AtomicFile::write(self.path.join(HISTOGRAMS), |out| write_json(out, &histograms))?;
        AtomicFile::write(self.path.join(NODES), |out| write_table(out, "node", &self.names, &outcome.columns))?;
        if !outcome.timeline.is_empty() {
            AtomicFile::write(self.path.join(TIMELINE), |out| write_table(out, "interval", &[], &outcome.timeline))?;
        }
        if let Some(stat) = &self.glomo_stat {
            AtomicFile::write(self.path.join(GLOMO_STAT), |out| stat.write(out, self.reached))?;
        }
        let mut replay = self.camera.finish(scenario, self.reached);
        let save =
            |replay: &Replay| AtomicFile::write(self.path.join(REPLAY), |out| Ok(serde_json::to_writer(out, replay)?));
        save(&replay)?;
        AtomicFile::write(self.path.join(SUMMARY), |out| write_json(out, &outcome.summary))?;
        // Only now that the result is safe, as it may take as long as the run.
        replay.sequence = sequence::record(scenario, &outcome.summary, execution, interrupt);
        replay.sequence.as_ref().map_or(Ok(()), |_| save(&replay))?;
        Ok(SavedRun { summary: outcome.summary.clone(), histograms: histograms.histograms, replay })
    }
}

/// The files that a run has left in the folder.
fn written(folder: &Path) -> impl Iterator<Item = PathBuf> {
    FILES.iter().map(|name| folder.join(name)).filter(|path| path.exists()).chain(pcap::existing(folder))
}

/// The first column, `counter`, numbers the rows. Their `names`, if they have any, are the last.
fn write_table(
    out: &mut dyn Write,
    counter: &str,
    names: &[String],
    columns: &[(&str, Vec<Option<f64>>)],
) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(out);
    let named = names.first().map(|_| "name");
    table.write_record([counter].into_iter().chain(columns.iter().map(|(name, _)| *name)).chain(named))?;
    for row in 0..columns.first().map_or(0, |(_, values)| values.len()) {
        let cells = columns.iter().map(|(_, values)| values[row].map(|value| value.to_string()).unwrap_or_default());
        table.write_record([row.to_string()].into_iter().chain(cells).chain(names.get(row).map(|name| inert(name))))?;
    }
    table.flush()
}

/// Text that a spreadsheet will not take for a formula.
pub(crate) fn inert(text: &str) -> String {
    format!("{}{text}", if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" })
}
