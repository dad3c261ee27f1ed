//! Listing folders in a reproducible order.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use crate::error::DataError;

const IMAGE_EXTENSIONS: [&str; 7] = ["png", "jpg", "jpeg", "tif", "tiff", "webp", "bmp"];
/// The same, for messages.
pub(super) const IMAGE_FORMATS: &str = "PNG or JPEG (or TIFF, WebP or BMP)";

pub(crate) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The entries of `folder`, sorted, so that the file system's order changes no result.
pub(crate) fn sorted_entries(folder: &Path) -> Result<BTreeSet<PathBuf>, DataError> {
    let list = || -> io::Result<_> { folder.read_dir()?.map(|entry| Ok(entry?.path())).collect() };
    list().map_err(|error| DataError::new(folder, error))
}

/// The folders in `folder` that are not hidden, sorted.
pub(crate) fn subfolders(folder: &Path) -> Result<Vec<PathBuf>, DataError> {
    Ok(sorted_entries(folder)?.into_iter().filter(|path| path.is_dir() && !is_hidden(path)).collect())
}

pub(super) fn is_hidden(path: &Path) -> bool {
    let name = file_name(path);
    name.starts_with('.') || name == "__MACOSX"
}

/// Whether `path` has the extension of an image format that can be read.
pub fn is_image(path: &Path) -> bool {
    has_extension(path, &IMAGE_EXTENSIONS)
}

pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    extensions.iter().any(|&known| extension == known) && !path.is_dir()
}

/// The images in `folder` and its subfolders, in the order of their names. It is an error if there are none.
pub fn find_images(folder: &Path) -> Result<Vec<PathBuf>, DataError> {
    let mut files = Vec::new();
    collect_images(folder, &mut files)?;
    if files.is_empty() {
        return Err(DataError::new(folder, format!("it holds no {IMAGE_FORMATS} file")));
    }
    Ok(files)
}

/// Links to folders are not followed, since they can loop.
fn collect_images(folder: &Path, files: &mut Vec<PathBuf>) -> Result<(), DataError> {
    for path in sorted_entries(folder)?.into_iter().filter(|path| !is_hidden(path)) {
        if is_image(&path) {
            files.push(path);
        } else if path.is_dir() && !path.is_symlink() {
            collect_images(&path, files)?;
        }
    }
    Ok(())
}
