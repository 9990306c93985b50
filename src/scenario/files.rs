//! Reading input files, and noting their hashes.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::limits;
use crate::options::{Invalid, Setting, Table};

pub(crate) fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>, String> {
    let read = || {
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        let metadata = file.metadata()?;
        // A pipe or a device does not say how much it holds.
        let limit = if metadata.is_file() { limit } else { limit.min(limits::SCENARIO_BYTES) };
        if metadata.len() > limit || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
            return Err(io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20)));
        }
        Ok(bytes)
    };
    read().map_err(|error| format!("cannot read it: {error}"))
}

/// UTF-8, or what a byte-order mark says.
pub(crate) fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The files that one scenario names.
pub(super) struct Files {
    folder: PathBuf,
    /// `[files]`: text that stands in for a file of that name.
    embedded: BTreeMap<String, String>,
    hashes: RefCell<BTreeMap<String, String>>,
}

impl Files {
    pub fn new(folder: &Path, root: &mut Table) -> Result<Files, Invalid> {
        let table = root.take("files").unwrap_or_default();
        let problem = "expected a table of file names, each with its text";
        Invalid::unless(table.is_null() || table.is_object(), "files", problem)?;
        let read = |(name, text): (&String, _)| {
            Ok((name.clone(), String::read(text).map_err(|_| Invalid::new("files", problem))?))
        };
        let embedded = table.as_object().into_iter().flatten().map(read).collect::<Result<_, Invalid>>()?;
        root.record("files", table);
        Ok(Files { folder: folder.to_owned(), embedded, hashes: RefCell::default() })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn bytes(&self, name: &str) -> Result<Vec<u8>, String> {
        if let Some(text) = self.embedded.get(name) {
            return Ok(text.clone().into_bytes());
        }
        let path = self.path(name);
        let bytes = read_bytes(&path, limits::INPUT_BYTES)
            .map_err(|problem| format!("{}: {problem}; paths are relative to the scenario", path.display()))?;
        self.hashes.borrow_mut().insert(name.into(), format!("{:x}", Sha256::digest(&bytes)));
        Ok(bytes)
    }

    pub fn text(&self, name: &str) -> Result<String, String> {
        self.bytes(name).map(|bytes| decode(&bytes).into_owned())
    }

    /// By the names that the scenario gave them.
    pub fn hashes(&self) -> BTreeMap<String, String> {
        self.hashes.borrow().clone()
    }
}
