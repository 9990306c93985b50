//! A sweep's folder: `sweep.json`, and each finished run in `runs/<executable>/<scenario>/<seed>.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{FORMAT, Plan, RunId, tables};
use crate::observe::Check;
use crate::observe::Histograms;
use crate::results::{self, AtomicFile, REPORT, SUMMARY, write_json};
use crate::scenario::InputError;

pub(crate) const PLAN: &str = "sweep.json";
const RUNS: &str = "runs";
const LOCK: &str = "sweep.lock";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Ending {
    Finished {
        fingerprint: String,
        metrics: BTreeMap<String, Value>,
        histograms: Histograms,
        checks: BTreeMap<String, Check>,
    },
    /// It would fail in the same way again, so this too is kept.
    Failed(String),
}

#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    /// Where it belongs, so that a file that was moved by hand is not believed.
    name: String,
    ending: Ending,
}

pub(crate) struct Store {
    pub folder: PathBuf,
    pub plan: Plan,
}

/// Stored runs that the plan cannot use.
pub(crate) struct Strangers {
    pub other_executable: usize,
    pub other_scenario: usize,
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

impl Store {
    /// Refuses a folder with results that a sweep would overwrite and could not make again.
    pub fn create(folder: &Path, plan: Plan) -> Result<Store, InputError> {
        let refuse = |problem: String| InputError::in_flag("--out", format!("{}: {problem}", folder.display()));
        let taken = tables::FILES.iter().chain(&[SUMMARY, REPORT]).find(|name| folder.join(name).exists());
        if folder.join(PLAN).exists() {
            results::check_format(&folder.join(PLAN), FORMAT)?;
        } else if let Some(name) = taken {
            return Err(refuse(format!("its {name} is not from a sweep; choose another folder")));
        }
        let made = fs::create_dir_all(folder).and_then(|()| AtomicFile::create(folder.join(PLAN)));
        made.map_err(|error| refuse(error.to_string()))?;
        Ok(Store { folder: folder.into(), plan })
    }

    pub fn open(folder: &Path) -> Result<Store, InputError> {
        let plan: Plan = results::read_json(&folder.join(PLAN), FORMAT)?;
        let damaged = InputError::in_file(folder.join(PLAN).display(), None, "it is damaged; run the sweep again");
        if plan.is_whole() { Ok(Store { folder: folder.into(), plan }) } else { Err(damaged) }
    }

    /// None while another process has it. The system frees it however its holder ends.
    pub fn try_lock(&self) -> io::Result<Option<File>> {
        let file = File::options().create(true).append(true).open(self.folder.join(LOCK))?;
        // Some cluster file systems have no locks. Even there, no file is ever half written or misfiled.
        Ok((!matches!(file.try_lock(), Err(TryLockError::WouldBlock))).then_some(file))
    }

    /// Records the plan. The tables of another plan go first, so that they cannot pass for this one's.
    pub fn begin(&self) -> io::Result<()> {
        let mut text = Vec::new();
        write_json(&mut text, &self.plan)?;
        if fs::read(self.folder.join(PLAN)).is_ok_and(|earlier| earlier == text) {
            return Ok(());
        }
        tables::FILES.iter().try_for_each(|name| results::remove(&self.folder.join(name)))?;
        results::remove_report(&self.folder)?;
        AtomicFile::write(self.folder.join(PLAN), |out| out.write_all(&text))
    }

    fn name(&self, RunId { seed, point }: RunId) -> String {
        format!("{}/{}/{seed}.json", self.plan.executable, self.plan.points[point].id)
    }

    fn path(&self, run: RunId) -> PathBuf {
        self.folder.join(RUNS).join(self.name(run))
    }

    pub(super) fn has(&self, run: RunId) -> bool {
        self.path(run).exists()
    }

    /// A damaged file counts as missing, and is made again.
    pub(super) fn read(&self, run: RunId) -> Option<Ending> {
        let record: Record = serde_json::from_slice(&fs::read(self.path(run)).ok()?).ok()?;
        (record.format == FORMAT && record.name == self.name(run)).then_some(record.ending)
    }

    pub(super) fn write(&self, run: RunId, ending: Ending) -> io::Result<()> {
        let (path, record) = (self.path(run), Record { format: FORMAT, name: self.name(run), ending });
        path.parent().map_or(Ok(()), fs::create_dir_all).map_err(results::naming(&path))?;
        AtomicFile::write(path, |out| Ok(serde_json::to_writer(out, &record)?))
    }

    fn scenario_folders(&self) -> impl Iterator<Item = PathBuf> {
        entries(&self.folder.join(RUNS)).flat_map(|executable| entries(&executable))
    }

    pub fn strangers(&self) -> Strangers {
        let ids: BTreeSet<&str> = self.plan.points.iter().map(|point| point.id.as_str()).collect();
        let mut strangers = Strangers { other_executable: 0, other_scenario: 0 };
        for folder in self.scenario_folders() {
            let runs = || entries(&folder).filter(|file| file.extension().is_some_and(|end| end == "json")).count();
            if !folder.parent().is_some_and(|parent| parent.ends_with(&self.plan.executable)) {
                strangers.other_executable += runs();
            } else if !folder.file_name().and_then(|name| name.to_str()).is_some_and(|id| ids.contains(id)) {
                strangers.other_scenario += runs();
            }
        }
        strangers
    }

    /// Removes what killed processes were writing.
    pub fn tidy(&self) -> io::Result<()> {
        let files = self.scenario_folders().chain([self.folder.clone()]).flat_map(|folder| entries(&folder));
        files.filter(|file| AtomicFile::is_temporary(file)).try_for_each(|file| results::remove(&file))
    }
}
