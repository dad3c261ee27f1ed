//! What goes wrong with data files.

use std::path::{Path, PathBuf};

/// A data file that cannot be had or read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct DataError {
    path: PathBuf,
    cause: String,
}

pub(crate) fn fault(path: &Path, cause: impl ToString) -> DataError {
    DataError { path: path.to_owned(), cause: cause.to_string() }
}
