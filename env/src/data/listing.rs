//! What a user's folder holds.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::error::{DataError, fault};

pub(crate) fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The entries of `folder`, sorted, so that the file system's order decides nothing.
pub(crate) fn entries(folder: &Path) -> Result<BTreeSet<PathBuf>, DataError> {
    let list = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    list.map_err(|error| fault(folder, error))
}

pub(crate) fn is_hidden(path: &Path) -> bool {
    name(path).starts_with('.') || name(path) == "__MACOSX"
}

pub(crate) fn is_picture(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    ["png", "jpg", "jpeg"].iter().any(|known| extension == *known) && !path.is_dir()
}

/// The pictures in `folder` and in the folders below it. Links to folders are not followed, since they can loop.
pub(crate) fn pictures_below(folder: &Path) -> Result<Vec<PathBuf>, DataError> {
    let mut files = Vec::new();
    for path in entries(folder)?.into_iter().filter(|path| !is_hidden(path)) {
        if is_picture(&path) {
            files.push(path);
        } else if path.is_dir() && !path.is_symlink() {
            files.extend(pictures_below(&path)?);
        }
    }
    Ok(files)
}
