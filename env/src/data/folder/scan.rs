//! Finds the classes, splits and image files of a folder.

use std::path::{Path, PathBuf};

use rand::seq::SliceRandom;

use crate::data::dataset::Split;
use crate::data::listing::{file_name, is_hidden, is_image, sorted_entries};
use crate::error::DataError;
use crate::rng::{Purpose, keyed_rng};

const MAX_CLASSES: usize = 4096;
/// The most skipped entries of a folder that get a warning each.
const MAX_WARNINGS: usize = 10;
/// A split without a folder gets one in this many of the remaining images of each class, in this order.
const HOLD_OUT: [(Split, usize); 2] = [(Split::Test, 5), (Split::Validation, 10)];

pub(super) struct Index {
    pub(super) classes: Vec<String>,
    pub(super) files: Vec<ImageFile>,
}

pub(super) struct ImageFile {
    pub(super) path: PathBuf,
    pub(super) split: Split,
    pub(super) class: usize,
}

pub(super) fn index(root: &Path) -> Result<Index, DataError> {
    let split_folders = split_folders(root)?;
    let train_folder = split_folders[Split::Train as usize].as_deref().unwrap_or(root);
    let train_classes = class_folders(train_folder)?;
    let classes: Vec<String> = train_classes.iter().map(|folder| file_name(folder)).collect();
    if !(2..=MAX_CLASSES).contains(&classes.len()) {
        let cause =
            format!("it needs 2 to {MAX_CLASSES} folders, one for each class, and has {}", classes.len());
        return Err(DataError::new(train_folder, cause));
    }

    let mut files = Vec::new();
    for (class, folder) in train_classes.iter().enumerate() {
        let mut paths = image_files(folder)?;
        // The seed is fixed, so that every run on a folder has the same test images.
        paths.shuffle(&mut keyed_rng(0, Purpose::Shuffle, 0));
        for (split, one_in) in HOLD_OUT {
            if split_folders[split as usize].is_none() {
                let count = paths.len().div_ceil(one_in).min(paths.len() - 1);
                files.extend(paths.drain(..count).map(|path| ImageFile { path, split, class }));
            }
        }
        files.extend(paths.into_iter().map(|path| ImageFile { path, split: Split::Train, class }));
    }

    for split in [Split::Validation, Split::Test] {
        let Some(split_folder) = &split_folders[split as usize] else { continue };
        for folder in class_folders(split_folder)? {
            let Some(class) = classes.iter().position(|name| *name == file_name(&folder)) else {
                return Err(DataError::new(&folder, "the training folder has no such class"));
            };
            files.extend(image_files(&folder)?.into_iter().map(|path| ImageFile { path, split, class }));
        }
    }
    Ok(Index { classes, files })
}

/// The folder of each [`Split`], if it has one.
fn split_folders(root: &Path) -> Result<[Option<PathBuf>; 3], DataError> {
    let mut folders = [const { None }; 3];
    // A `train` folder without subfolders is a class of trains.
    let is_train_split = |path: &PathBuf| split_named(path) == Some(Split::Train) && has_subfolders(path);
    if !sorted_entries(root)?.iter().any(is_train_split) {
        return Ok(folders);
    }
    let is_split_folder = |path: &Path| path.is_dir() && split_named(path).is_some();
    for folder in filter_entries(root, is_split_folder, "it is not train, val or test")? {
        let Some(split) = split_named(&folder) else { continue };
        if let Some(duplicate) = folders[split as usize].replace(folder.clone()) {
            return Err(DataError::new(&folder, format!("{} holds the same split", duplicate.display())));
        }
    }
    Ok(folders)
}

fn split_named(path: &Path) -> Option<Split> {
    match file_name(path).to_lowercase().as_str() {
        "train" | "training" => Some(Split::Train),
        "val" | "valid" | "validation" => Some(Split::Validation),
        "test" | "testing" => Some(Split::Test),
        _ => None,
    }
}

fn has_subfolders(folder: &Path) -> bool {
    let is_subfolder = |path: &PathBuf| path.is_dir() && !file_name(path).starts_with('.');
    sorted_entries(folder).is_ok_and(|entries| entries.iter().any(is_subfolder))
}

fn class_folders(parent: &Path) -> Result<Vec<PathBuf>, DataError> {
    filter_entries(parent, Path::is_dir, "it is in no class's folder")
}

fn image_files(class_folder: &Path) -> Result<Vec<PathBuf>, DataError> {
    let files = filter_entries(class_folder, is_image, "it is no .png, .jpg or .jpeg file")?;
    if files.is_empty() {
        return Err(DataError::new(class_folder, "this class has no PNG or JPEG file"));
    }
    Ok(files)
}

/// The visible entries that `accept` passes. The others get a warning, with `skip_reason`.
fn filter_entries(
    folder: &Path,
    accept: impl Fn(&Path) -> bool,
    skip_reason: &str,
) -> Result<Vec<PathBuf>, DataError> {
    let (accepted, skipped): (Vec<_>, Vec<_>) =
        sorted_entries(folder)?.into_iter().partition(|path| !is_hidden(path) && accept(path));
    for path in skipped.iter().take(MAX_WARNINGS) {
        let reason = if is_hidden(path) { "it is hidden" } else { skip_reason };
        tracing::warn!("skipped {}: {reason}", path.display());
    }
    if skipped.len() > MAX_WARNINGS {
        tracing::warn!("skipped {} more in {}", skipped.len() - MAX_WARNINGS, folder.display());
    }
    Ok(accepted)
}
