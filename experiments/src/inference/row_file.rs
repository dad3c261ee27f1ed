//! A file that takes rows as they come, so that those before a failure stay.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::error::bad_input;
use crate::files::with_folder;
use crate::outputs::is_stdout;

pub(super) struct RowFile {
    path: PathBuf,
    /// Without one, the rows go to stdout.
    file: Option<File>,
    has_rows: bool,
}

impl RowFile {
    /// What it holds stays until the first row comes.
    pub(super) fn open(path: &Path) -> Result<Self> {
        let open = || {
            let opened = File::options().write(true).create(true).truncate(false).open(with_folder(path)?);
            opened.map_err(|error| bad_input!("{}: {error}", path.display()))
        };
        Ok(Self { path: path.to_owned(), file: (!is_stdout(path)).then(open).transpose()?, has_rows: false })
    }

    pub(super) fn append(&mut self, rows: &[u8]) -> Result<()> {
        let is_first = !std::mem::replace(&mut self.has_rows, true);
        let mut write = || {
            let Some(file) = &mut self.file else { return std::io::stdout().write_all(rows) };
            // A pipe has nothing to empty.
            if is_first && file.metadata()?.is_file() {
                file.set_len(0)?;
            }
            file.write_all(rows)
        };
        write().with_context(|| format!("cannot write a row to {}", self.path.display()))
    }
}
