//! The error of reading or writing data files.

use std::path::{Path, PathBuf};

/// A data file that cannot be downloaded, read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct DataError {
    path: PathBuf,
    cause: String,
}

impl DataError {
    /// An error that prints as `path: cause`.
    pub fn new(path: &Path, cause: impl ToString) -> Self {
        Self { path: path.to_owned(), cause: cause.to_string() }
    }
}
