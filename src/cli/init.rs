//! `terrane init`.

use std::path::PathBuf;

use super::{Error, Status, output, shell_command};
use crate::results::AtomicFile;
use crate::scenario::InputError;

const SCENARIO: &str = include_str!("../../configs/reverse-link.toml");

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The folder for scenario.toml; it is created if need be
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub(super) fn run(Arguments { folder }: &Arguments) -> Result<Status, Error> {
    let path = folder.join("scenario.toml");
    if path.exists() {
        return Err(InputError::in_file(path.display(), None, "it exists already; choose another folder").into());
    }
    std::fs::create_dir_all(folder)
        .map_err(|error| InputError::in_file(folder.display(), None, format!("cannot create it: {error}")))?;
    AtomicFile::write(path.clone(), |out| out.write_all(SCENARIO.as_bytes()))?;
    output(|out| {
        writeln!(out, "Wrote {}. Run it with: {}", path.display(), shell_command(["run", &path.to_string_lossy()]))
    })?;
    Ok(Status::Done)
}
