//! Reading input files, and noting their hashes.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use sha2::{Digest, Sha256};

use super::text::{self, Text, Watched};
use super::{InputError, limits};
use crate::options::{Invalid, Setting, Table};

/// A whole file, as text.
pub(crate) fn read_text(path: &Path) -> Result<String, InputError> {
    Text::of_file(path, limits::FILE_BYTES).and_then(Text::whole).map_err(|error| error.in_file(path.display()))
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

    pub fn exists(&self, name: &str) -> bool {
        self.embedded.contains_key(name) || self.path(name).is_file()
    }

    /// Has `read` read a file of at most `limit` bytes. The outer error is that its bytes cannot be had.
    pub fn stream<T, E>(
        &self,
        name: &str,
        limit: u64,
        read: impl FnOnce(Text) -> Result<T, E>,
    ) -> Result<Result<T, E>, String> {
        let path = self.path(name);
        let refuse = |error: io::Error| {
            let remedy =
                if error.kind() == io::ErrorKind::NotFound { "; paths are relative to the scenario" } else { "" };
            format!("{}: cannot read it: {error}{remedy}", path.display())
        };
        if let Some(text) = self.embedded.get(name) {
            return Text::new(text.as_bytes(), limit).map(read).map_err(refuse);
        }
        let mut digest = Sha256::new();
        let mut bytes = Watched(text::open(&path, limit).map_err(refuse)?, |run: &[u8]| {
            digest.update(run);
            Ok(())
        });
        let text = Text::new(&mut bytes, limit).map_err(refuse)?;
        let trouble = Rc::clone(&text.trouble);
        let outcome = read(text);
        if let Some(error) = trouble.take() {
            return Err(refuse(io::Error::other(error)));
        } else if outcome.is_ok() {
            io::copy(&mut bytes, &mut io::sink()).map_err(refuse)?;
            self.hashes.borrow_mut().insert(name.into(), format!("{:x}", digest.finalize()));
        }
        Ok(outcome)
    }

    pub fn text(&self, name: &str) -> Result<String, String> {
        let text = self.stream(name, limits::FILE_BYTES, |text| text.whole())?;
        text.map_err(|error| error.in_file(self.path(name).display()).to_string())
    }

    /// By the names that the scenario gave them.
    pub fn hashes(&self) -> BTreeMap<String, String> {
        self.hashes.borrow().clone()
    }
}
