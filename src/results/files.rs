//! Writing files whole or not at all, and reading back those with a format number.

use std::fs;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::scenario::InputError;

pub(crate) const REPORT: &str = "report.html";
pub(crate) const CHARTS: &str = "charts";
/// How every chart starts, which tells it from a user's own picture.
pub(crate) const CHART_START: &str = r#"<svg class="terrane-chart""#;
const TEMPORARY: &str = ".terrane-";

/// A file that takes its name only when it is complete.
pub(crate) struct AtomicFile {
    writer: BufWriter<NamedTempFile>,
    path: PathBuf,
}

pub(crate) fn naming(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}

impl AtomicFile {
    pub fn create(path: PathBuf) -> io::Result<AtomicFile> {
        // Opened as any new file is, so that it gets the usual permissions rather than a temporary file's.
        let open = |temporary: &Path| fs::File::create_new(temporary);
        let file = tempfile::Builder::new().prefix(TEMPORARY).make_in(path.parent().unwrap_or(Path::new(".")), open);
        Ok(AtomicFile { writer: BufWriter::new(file.map_err(naming(&path))?), path })
    }

    pub fn is_temporary(path: &Path) -> bool {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(TEMPORARY))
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

fn read<T: DeserializeOwned>(path: &Path) -> Result<T, InputError> {
    let refuse = |line, problem: String| InputError::in_file(path.display(), line, problem);
    let bytes = fs::read(path).map_err(|error| refuse(None, format!("cannot read it: {error}")))?;
    serde_json::from_slice(&bytes).map_err(|error| refuse(Some(error.line()), format!("it is damaged: {error}")))
}

/// Refuses a file of another format. One that cannot be read at all passes.
pub(crate) fn check_format(path: &Path, format: u32) -> Result<(), InputError> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let Some(found) = read::<Versioned>(path).ok().filter(|found| found.format != format) else { return Ok(()) };
    let problem =
        format!("it has format {}, and this Terrane reads {format}; use the version that wrote it", found.format);
    Err(InputError::in_file(path.display(), None, problem))
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path, format: u32) -> Result<T, InputError> {
    check_format(path, format).and_then(|()| read(path))
}

/// A file that is not there is no failure.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(naming(path)(error)),
        _ => Ok(()),
    }
}

/// With its charts.
pub(crate) fn remove_report(folder: &Path) -> io::Result<()> {
    let is_chart = |path: &PathBuf| {
        let mut start = [0; CHART_START.len()];
        fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == CHART_START.as_bytes()
    };
    let files = fs::read_dir(folder.join(CHARTS)).into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(is_chart).chain([folder.join(REPORT)]).try_for_each(|path| remove(&path))
}
