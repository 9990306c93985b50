//! `terrane report`.

use std::path::PathBuf;

use super::{Error, Status, output, sweep, tell};
use crate::experiment::sweep::{PLAN, Results, Store, tables};
use crate::report;
use crate::results::{REPORT, SUMMARY};
use crate::scenario::InputError;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The --out folder of a run or a sweep, finished or not
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub(super) fn run(Arguments { folder }: &Arguments) -> Result<Status, Error> {
    if folder.join(PLAN).exists() {
        let store = Store::open(folder)?;
        let (lock, results) = (store.try_lock()?, Results::read(&store));
        // A sweep that is under way writes its own tables.
        lock.as_ref().map_or(Ok(()), |_| tables::write(folder, &results))?;
        report::write_sweep(folder, &results)?;
        match lock {
            Some(_) => sweep::tell_of_problems(&results),
            None => tell("note: a sweep is under way here; the report shows the runs that have finished"),
        }
    } else if folder.join(SUMMARY).exists() {
        report::write_run(folder, &crate::results::SavedRun::read(folder)?)?;
    } else {
        let problem = format!("it has no {SUMMARY} or {PLAN}; give the --out folder of a run or a sweep");
        return Err(InputError::in_file(folder.display(), None, problem).into());
    }
    output(|out| writeln!(out, "{}", folder.join(REPORT).display()))?;
    Ok(Status::Done)
}
