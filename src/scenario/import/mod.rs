//! Readers of the files that other tools write. Formats are told by their content, since names say little.

mod flows_csv;
mod ns2_movement;

use std::path::Path;

pub(crate) use flows_csv::flows;

use super::{InputError, files};
use crate::mobility::Recorded;

/// Whether a file holds movement rather than a scenario.
pub(crate) fn is_movement(bytes: &[u8]) -> bool {
    files::decode(bytes).lines().any(|line| line.trim_start().starts_with('$'))
}

pub(crate) fn movement(path: &Path, bytes: &[u8], warnings: &mut Vec<InputError>) -> Result<Recorded, InputError> {
    let mut doubts = Vec::new();
    let trace =
        ns2_movement::read(&files::decode(bytes), &mut doubts).map_err(|error| error.in_file(path.display()))?;
    warnings.extend(doubts.into_iter().map(|doubt| doubt.in_file(path.display())));
    Ok(trace)
}
