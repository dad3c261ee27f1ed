//! Listing folders in a reproducible order.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use crate::error::DataError;

const IMAGE_EXTENSIONS: [&str; 3] = ["png", "jpg", "jpeg"];

pub(super) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The entries of `folder`, sorted, so that the file system's order changes no result.
pub(super) fn sorted_entries(folder: &Path) -> Result<BTreeSet<PathBuf>, DataError> {
    let list = || -> io::Result<_> { folder.read_dir()?.map(|entry| Ok(entry?.path())).collect() };
    list().map_err(|error| DataError::new(folder, error))
}

pub(super) fn is_hidden(path: &Path) -> bool {
    let name = file_name(path);
    name.starts_with('.') || name == "__MACOSX"
}

pub(super) fn is_image(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    IMAGE_EXTENSIONS.iter().any(|&known| extension == known) && !path.is_dir()
}

/// The images in `folder` and its subfolders. Links to folders are not followed, since they can loop.
pub(crate) fn find_images_recursively(folder: &Path) -> Result<Vec<PathBuf>, DataError> {
    let mut files = Vec::new();
    for path in sorted_entries(folder)?.into_iter().filter(|path| !is_hidden(path)) {
        if is_image(&path) {
            files.push(path);
        } else if path.is_dir() && !path.is_symlink() {
            files.extend(find_images_recursively(&path)?);
        }
    }
    Ok(files)
}
