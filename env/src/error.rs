//! The error of reading or writing data files.

use std::path::{Path, PathBuf};

/// A data file that cannot be downloaded, read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct DataError {
    path: PathBuf,
    cause: String,
    is_bad_input: bool,
}

impl DataError {
    /// An error that prints as `path: cause`.
    pub fn new(path: &Path, cause: impl ToString) -> Self {
        Self { path: path.to_owned(), cause: cause.to_string(), is_bad_input: true }
    }

    /// A failure of the system at `path`, such as a full disk or a killed program.
    pub(crate) fn system(path: &Path, cause: impl ToString) -> Self {
        Self { is_bad_input: false, ..Self::new(path, cause) }
    }

    /// Whether the file or its name is at fault, and not the system.
    pub fn is_bad_input(&self) -> bool {
        self.is_bad_input
    }
}
