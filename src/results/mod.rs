//! A run's folder. Each file appears whole or not at all, and `summary.json` appears last.

mod glomo_stat;

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use glomo_stat::GlomoStat;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::algorithm::Problem;
use crate::kernel::time::{Duration, Time};
use crate::observe::{Histograms, Observation};
use crate::scenario::{InputError, Scenario};
use crate::simulation::Outcome;

pub(crate) const SUMMARY: &str = "summary.json";
pub(crate) const HISTOGRAMS: &str = "histograms.json";
pub(crate) const NODES: &str = "nodes.csv";
pub(crate) const TIMELINE: &str = "timeline.csv";
pub(crate) const TRACE: &str = "trace.jsonl";
const GLOMO_STAT: &str = "glomo.stat";
/// All that a run may write.
const FILES: &[&str] = &[SUMMARY, HISTOGRAMS, NODES, TIMELINE, TRACE, GLOMO_STAT];

#[derive(Serialize, Deserialize)]
pub(crate) struct HistogramFile {
    pub format: u32,
    pub histograms: Histograms,
}

/// A file that takes its name only when it is complete.
pub(crate) struct AtomicFile {
    writer: BufWriter<NamedTempFile>,
    path: PathBuf,
}

fn naming(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}

impl AtomicFile {
    pub fn create(path: PathBuf) -> io::Result<AtomicFile> {
        // Opened as any new file is, so that it gets the usual permissions rather than a temporary file's.
        let open = |temporary: &Path| fs::File::create_new(temporary);
        let file = tempfile::Builder::new().prefix(".terrane-").make_in(path.parent().unwrap_or(Path::new(".")), open);
        Ok(AtomicFile { writer: BufWriter::new(file.map_err(naming(&path))?), path })
    }

    pub fn append(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        write(&mut self.writer).map_err(naming(&self.path))
    }

    pub fn commit(self) -> io::Result<()> {
        let file = self.writer.into_inner().map_err(io::Error::from);
        let synced = file.and_then(|file| file.as_file().sync_all().map(|()| file));
        synced.and_then(|file| Ok(file.persist(&self.path).map(drop)?)).map_err(naming(&self.path))
    }

    pub fn write(path: PathBuf, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let mut file = AtomicFile::create(path)?;
        file.append(write)?;
        file.commit()
    }
}

pub(crate) fn write_json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

pub(crate) struct RunFolder {
    path: PathBuf,
    trace: Option<AtomicFile>,
    several_resources: bool,
    /// What a trace of movement calls each node, if anything.
    names: Vec<String>,
    glomo_stat: Option<GlomoStat>,
}

impl RunFolder {
    /// Refuses a folder that holds the results of anything but this scenario, unless told to replace them.
    pub fn open(path: &Path, scenario: &Scenario, trace: bool, replace: bool) -> Result<RunFolder, InputError> {
        let refuse = |problem: String| InputError::in_flag("--out", problem);
        let earlier = fs::read(path.join(SUMMARY)).ok().and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
        let repeats =
            earlier.is_some_and(|e| e["scenario"] == scenario.filled && e["version"] == env!("CARGO_PKG_VERSION"));
        if let Some(name) = FILES.iter().find(|name| path.join(name).exists()).filter(|_| !repeats && !replace) {
            let folder = path.display();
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
        Ok(RunFolder { path: path.to_owned(), trace: trace.then_some(file), several_resources, names, glomo_stat })
    }

    pub fn is_tracing(&self) -> bool {
        self.trace.is_some() || self.glomo_stat.is_some()
    }

    pub fn trace(&mut self, observations: &[Observation]) -> io::Result<()> {
        self.glomo_stat.iter_mut().for_each(|stat| stat.follow(observations));
        let Some(trace) = &mut self.trace else { return Ok(()) };
        let line = |observation: &Observation| {
            let mut line = observation.to_json(self.several_resources);
            self.names.get(observation.node.index()).into_iter().for_each(|name| line["node_name"] = (**name).into());
            line
        };
        trace.append(|out| observations.iter().try_for_each(|observation| writeln!(out, "{}", line(observation))))
    }

    /// Fails rather than replace, unasked, a result that this one does not reproduce.
    pub fn write(self, outcome: &Outcome, replace: bool) -> io::Result<()> {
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
            for path in FILES.iter().map(|name| self.path.join(name)).filter(|path| path.exists()) {
                fs::remove_file(&path).map_err(naming(&path))?;
            }
        }
        self.trace.map_or(Ok(()), AtomicFile::commit)?;
        let histograms = HistogramFile { format: 1, histograms: outcome.histograms.clone() };
        AtomicFile::write(self.path.join(HISTOGRAMS), |out| write_json(out, &histograms))?;
        AtomicFile::write(self.path.join(NODES), |out| write_table(out, "node", &self.names, &outcome.columns))?;
        if !outcome.timeline.is_empty() {
            AtomicFile::write(self.path.join(TIMELINE), |out| write_table(out, "interval", &[], &outcome.timeline))?;
        }
        if let Some(stat) = &self.glomo_stat {
            let end = Time::ZERO + Duration::from_secs_f64(outcome.summary.execution.simulated_s);
            AtomicFile::write(self.path.join(GLOMO_STAT), |out| stat.write(out, end))?;
        }
        AtomicFile::write(self.path.join(SUMMARY), |out| write_json(out, &outcome.summary))
    }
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
