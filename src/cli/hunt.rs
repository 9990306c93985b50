//! `terrane hunt`.

use std::fs;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};

use super::progress::{self, Progress};
use super::{Error, Source, Status, output, shell_command, warn};
use crate::experiment::hunt::{CaseSize, Counterexample, Hunt, HuntReport, PANIC};
use crate::kernel::panic_message;
use crate::registry::Registry;
use crate::results::{AtomicFile, write_json};
use crate::scenario::{Document, InputError, limits};

const COUNTEREXAMPLE: &str = "counterexample.toml";
const REPORT: &str = "hunt.json";

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    source: Source,
    /// How many seeds to try, counting up from the scenario's
    #[arg(long, value_name = "N", default_value_t = 1000)]
    seeds: u64,
    /// Write hunt.json and any counterexample.toml to this folder [default: print the counterexample]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Look only for violations of this check, such as mutex.safety
    #[arg(long, value_name = "NAME")]
    check: Option<String>,
    /// Runs at a time; it does not change what is found [default: one per core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) fn run(arguments: &Arguments, registry: &Registry) -> Result<Status, Error> {
    let hunt = Hunt::new(&arguments.source.change(Document::load(&arguments.source.file)?)?, registry)?;
    warn(hunt.warnings());
    // A panic is a finding here, and shrinking repeats it hundreds of times.
    std::panic::set_hook(Box::new(|_| {}));
    let outcome = std::panic::catch_unwind(AssertUnwindSafe(|| pursue(hunt, arguments)));
    outcome.unwrap_or_else(|panic| Err(Error::Failed(panic_message(&*panic))))
}

fn pursue(mut hunt: Hunt, arguments: &Arguments) -> Result<Status, Error> {
    if let Some(check) = &arguments.check {
        hunt = hunt.only(check)?;
    }
    hunt.validate(arguments.seeds)?;
    let jobs = arguments.jobs.map_or(0, |jobs| jobs.get().min(limits::THREADS));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build().map_err(io::Error::other)?;
    let report_file = arguments.out.as_deref().map(open).transpose()?;
    hunt.interrupt_on(progress::interrupt_flag()?);

    let progress = Progress::new(arguments.seeds, "hunting");
    let watch = |done: Option<u64>| {
        done.map_or_else(|| progress.announce("found a violation; shrinking it"), |done| progress.reach(done))
    };
    let report = pool.install(|| hunt.run_watched(arguments.seeds, &watch));
    drop(progress);
    let report = report?;

    let saved = match (&arguments.out, &report.counterexample) {
        (Some(folder), Some(case)) => Some(save(folder, case)),
        _ => None,
    };
    let path = saved.as_ref().and_then(|saved| saved.as_deref().ok());
    output(|out| if arguments.json { write_json(out, &report) } else { print(out, &report, path) })?;
    saved.transpose()?;
    if let Some(mut file) = report_file {
        file.append(|out| write_json(out, &report))?;
        file.commit()?;
    }
    Ok(match &report.counterexample {
        _ if report.partial => Status::Interrupted,
        Some(case) if case.check == PANIC => Status::Failed,
        Some(_) => Status::Violated,
        None => Status::Done,
    })
}

/// Before the hunt, so that a folder that cannot be written does not cost its result.
fn open(folder: &Path) -> Result<AtomicFile, InputError> {
    let file = fs::create_dir_all(folder).and_then(|()| AtomicFile::create(folder.join(REPORT)));
    file.map_err(|error| InputError::in_flag("--out", format!("{}: {error}", folder.display())))
}

/// An earlier counterexample is kept under a number.
fn save(folder: &Path, case: &Counterexample) -> io::Result<PathBuf> {
    let path = folder.join(COUNTEREXAMPLE);
    if fs::read(&path).is_ok_and(|earlier| earlier != case.scenario.as_bytes()) {
        let free = (1..).map(|number| folder.join(format!("counterexample-{number}.toml"))).find(|path| !path.exists());
        free.map_or(Ok(()), |free| fs::rename(&path, free))?;
    }
    AtomicFile::write(path.clone(), |out| out.write_all(case.scenario.as_bytes())).map(|()| path)
}

fn print(out: &mut dyn Write, report: &HuntReport, saved: Option<&Path>) -> io::Result<()> {
    if report.partial {
        writeln!(out, "PARTIAL RESULT: interrupted")?;
    }
    let Some(case) = &report.counterexample else { return coverage(out, report) };
    let size = |CaseSize { nodes, faults, requests, duration_s }| {
        format!("{nodes} node(s), {faults} fault(s), {requests} request(s), {duration_s:.1} s")
    };
    writeln!(out, "VIOLATED {}: {}", case.check, case.explanation)?;
    writeln!(out, "Found with seed {} after {} seed(s): {}", case.seed, report.seeds, size(case.found))?;
    writeln!(out, "Shrunk to {}\n\n{}\n", size(case.shrunk), case.story.join("\n"))?;
    match saved {
        Some(path) => writeln!(out, "Replay it with: {}", shell_command(["run", &path.to_string_lossy()])),
        None => write!(out, "{}", case.scenario),
    }
}

fn coverage(out: &mut dyn Write, HuntReport { seeds, coverage, .. }: &HuntReport) -> io::Result<()> {
    let count = |name: &str| coverage.get(name).copied().unwrap_or(0);
    writeln!(
        out,
        "No violation in {seeds} seed(s): {} runs with rehearsals, {} simulated seconds without.",
        count("runs"),
        count("simulated_s")
    )?;
    for (group, heading) in [("checks.", "Verdicts, in seeds"), ("faults.", "Faults, and what they hit")] {
        let rows =
            coverage.iter().filter_map(|(name, count)| Some((name.strip_prefix(group)?.rsplit_once('.')?, count)));
        writeln!(out, "\n{heading}")?;
        for row in rows.collect::<Vec<_>>().chunk_by(|a, b| a.0.0 == b.0.0) {
            let mut cells: Vec<_> = row.iter().filter(|cell| *cell.1 > 0).collect();
            cells.sort_by_key(|cell| cell.0.1 != "occurrences");
            let cells: Vec<_> =
                cells.iter().map(|((_, what), count)| format!("{count} {}", what.replace('_', " "))).collect();
            writeln!(out, "  {:<20} {}", row[0].0.0, cells.join(", "))?;
        }
    }
    let aimed = coverage
        .iter()
        .filter_map(|(name, count)| Some(format!("{count} {}", name.strip_prefix("aimed.")?.replace('_', " "))));
    writeln!(out, "\nMoments aimed at\n  {}", aimed.collect::<Vec<_>>().join(", "))
}
