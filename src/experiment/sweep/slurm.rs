//! Making runs as a Slurm array job. The tasks store their runs as any sweep does, so the folder must be shared.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::plan::{digest, executable_hash, open_executable};
use super::{FORMAT, Plan, RunId, Store};
use crate::options::Invalid;
use crate::results::{self, AtomicFile};
use crate::scenario::InputError;

const JOB: &str = "job.json";
/// It holds no text of the user's, so there is nothing to quote.
const SCRIPT: &str = "#!/bin/sh\nexec ./terrane sweep-task . \"$SLURM_ARRAY_TASK_ID\" \"${SLURM_CPUS_PER_TASK:-1}\"\n";
const OWN_OPTIONS: [&str; 8] =
    ["--array", "--chdir", "--job-name", "--wrap", "--wait", "--parsable", "--clusters", "--test-only"];
const TICK: Duration = Duration::from_millis(100);
/// The wait between two questions to the controller, which everyone shares, grows to this many ticks.
const MOST_TICKS: u32 = 150;
/// A controller that restarts does not answer for a while.
const MOST_SILENCES: u32 = 10;

crate::options! {
    pub(crate) struct SlurmOptions {
        /// The most tasks in one array job. The runs are dealt out among them.
        tasks: u32 = 100 => 1..=100_000;
        /// More options for `sbatch`, such as `["--partition=short", "--time=2:00:00"]`.
        options: Vec<String> = Vec::new();
    }
}

impl SlurmOptions {
    pub(super) fn validate(&self) -> Result<(), Invalid> {
        self.options.iter().try_for_each(|option| {
            let problem = format!("write \"{option}\" as one long option, such as \"--time=2:00:00\"");
            Invalid::unless(option.starts_with("--") && option.len() > 2, "options", problem)?;
            let name = option.split('=').next().unwrap_or_default();
            Invalid::unless(!OWN_OPTIONS.contains(&name), "options", format!("{name} cannot be used with a sweep"))
        })
    }
}

/// What the tasks of one array job share.
#[derive(Serialize, Deserialize)]
struct Job {
    format: u32,
    plan: Plan,
    tasks: usize,
    runs: Vec<RunId>,
}

/// The store and the runs of one task of the job in `folder`, less those made before it was requeued.
pub(crate) fn task(folder: &Path, index: usize) -> Result<(Store, Vec<RunId>), InputError> {
    let Job { plan, tasks, runs, .. } = results::read_json(&folder.join(JOB), FORMAT)?;
    let refuse = |problem| Err(InputError::in_file(folder.join(JOB).display(), None, problem));
    if !plan.is_whole() || index >= tasks || runs.iter().any(|run| run.point >= plan.points.len()) {
        return refuse("it has no such task");
    } else if executable_hash().ok().as_ref() != Some(&plan.executable) {
        return refuse("it was made for another executable");
    }
    let store = Store { folder: folder.join("../.."), plan };
    let own = runs.into_iter().skip(index).step_by(tasks).filter(|run| store.read(*run).is_none()).collect();
    Ok((store, own))
}

/// The jobs of one sweep's folder.
pub(crate) struct Cluster<'a> {
    store: &'a Store,
    /// It follows from the folder, so a sweep that was killed finds its jobs again.
    name: String,
    interrupt: &'a AtomicBool,
}

fn ask(command: &mut Command) -> io::Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.stdin(Stdio::null()).output().map_err(|error| {
        io::Error::new(error.kind(), format!("cannot run {program}: {error}; --slurm needs a cluster's login node"))
    })?;
    if !output.status.success() {
        return Err(io::Error::other(format!("{program} failed: {}", String::from_utf8_lossy(&output.stderr).trim())));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}

impl<'a> Cluster<'a> {
    pub fn new(store: &'a Store, interrupt: &'a AtomicBool) -> io::Result<Cluster<'a>> {
        let folder = fs::canonicalize(&store.folder)?;
        if folder.to_str().is_none_or(|path| path.contains('\\')) {
            return Err(io::Error::other(
                "Slurm cannot write logs to a path with a backslash, or one that is not UTF-8",
            ));
        }
        Ok(Cluster { store, name: format!("terrane-{:.12}", digest(&folder.to_string_lossy().into())), interrupt })
    }

    /// The ids of the array jobs that are pending or running.
    pub fn jobs(&self) -> io::Result<Vec<String>> {
        let listed = ask(Command::new("squeue").args(["--me", "--all", "-h", "--format=%F", "--name", &self.name]))?;
        let mut ids: Vec<_> = listed.split_whitespace().map(String::from).collect();
        ids.sort();
        ids.dedup();
        Ok(ids)
    }

    /// Returns the job's id, and its folder, which gets the tasks' logs. `at_once` limits the tasks that run together.
    pub fn submit(
        &self,
        runs: &[RunId],
        options: &SlurmOptions,
        at_once: Option<usize>,
    ) -> io::Result<(String, PathBuf)> {
        let tasks = runs.len().min(options.tasks as usize);
        let folder = self.prepare(&Job { format: FORMAT, plan: self.store.plan.clone(), tasks, runs: runs.into() })?;
        let array = format!("--array=0-{}{}", tasks - 1, at_once.map(|limit| format!("%{limit}")).unwrap_or_default());
        let mut sbatch = Command::new("sbatch");
        // Slurm expands patterns in the whole path, even in the part that a relative one leaves unsaid.
        let logs = fs::canonicalize(&folder)?.to_string_lossy().replace('%', "%%");
        sbatch.current_dir(&folder).arg(format!("--output={logs}/task-%a.log")).args(&options.options);
        let answer = ask(sbatch.args(["--parsable", &array, "--job-name", &self.name, "job.sh"]))?;
        Ok((answer.split(';').next().unwrap_or_default().into(), folder))
    }

    fn prepare(&self, job: &Job) -> io::Result<PathBuf> {
        let mut numbered = (1..).map(|number| self.store.folder.join(format!("slurm/{number}")));
        let folder = numbered.find(|folder| !folder.exists()).expect("some number is free");
        fs::create_dir_all(&folder).map_err(results::naming(&folder))?;
        AtomicFile::write(folder.join(JOB), |out| Ok(serde_json::to_writer(out, job)?))?;
        AtomicFile::write(folder.join("job.sh"), |out| out.write_all(SCRIPT.as_bytes()))?;
        // A copy, so that the user may recompile while the job waits.
        let (mut original, path) = (open_executable()?, folder.join("terrane"));
        let mut copy = File::create(&path).map_err(results::naming(&path))?;
        let copied = io::copy(&mut original, &mut copy).and_then(|_| copy.sync_all());
        copied
            .and_then(|()| copy.set_permissions(original.metadata()?.permissions()))
            .map_err(results::naming(&path))?;
        Ok(folder)
    }

    /// Waits until no job is left, telling `watch` how many of `runs` are stored. An interrupt may be no more
    /// than a dropped connection, so it leaves the jobs alone; their ids are returned.
    pub fn wait(&self, runs: &[RunId], watch: &dyn Fn(u64)) -> io::Result<Vec<String>> {
        let (mut pending, mut ticks, mut silences) = (runs.to_vec(), 2_u32, 0);
        loop {
            let interrupted = self.interrupt.load(Ordering::Relaxed);
            match self.jobs() {
                Ok(jobs) if jobs.is_empty() => return self.remove_copies().map(|()| jobs),
                Ok(jobs) if interrupted => return Ok(jobs),
                Ok(_) => silences = 0,
                Err(error) if interrupted || silences == MOST_SILENCES => return Err(error),
                Err(_) => silences += 1,
            }
            pending.retain(|run| !self.store.has(*run));
            watch((runs.len() - pending.len()) as u64);
            (0..ticks).take_while(|_| !self.interrupt.load(Ordering::Relaxed)).for_each(|_| std::thread::sleep(TICK));
            ticks = (ticks + ticks.div_ceil(8)).min(MOST_TICKS);
        }
    }

    fn remove_copies(&self) -> io::Result<()> {
        let mut jobs = fs::read_dir(self.store.folder.join("slurm")).into_iter().flatten().flatten();
        jobs.try_for_each(|job| results::remove(&job.path().join("terrane")))
    }
}
