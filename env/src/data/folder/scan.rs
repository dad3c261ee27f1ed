//! Finds the classes, splits and image files of a folder.

use std::path::{Path, PathBuf};

use rand::seq::SliceRandom;

use crate::data::dataset::Split;
use crate::data::image_set::{ImageFile, shuffle};
use crate::data::listing::{IMAGE_FORMATS, file_name, is_hidden, sorted_entries, subfolders};
use crate::data::record::DataRecord;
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

impl Index {
    /// The files of each [`Split`].
    pub(super) fn splits(&self, root: &Path) -> Result<[Vec<usize>; 3], DataError> {
        let mut splits = [const { Vec::new() }; 3];
        for (index, file) in self.files.iter().enumerate() {
            splits[file.split as usize].push(index);
        }
        if splits.iter().any(Vec::is_empty) {
            let cause = "too few images for training, validation and a test: a class needs three";
            return Err(DataError::new(root, cause));
        }
        // An evaluation may use only the first few samples, which must not all be of one class.
        for split in &mut splits {
            split.shuffle(&mut keyed_rng(0, Purpose::Shuffle, 1));
        }
        Ok(splits)
    }
}

pub(super) fn index(root: &Path, record: &DataRecord) -> Result<Index, DataError> {
    let split_folders = split_folders(root)?;
    let train_folder = split_folders[Split::Train as usize].as_deref().unwrap_or(root);
    let mut train_classes = class_folders(train_folder)?;
    if train_folder == root && train_classes.len() > 2 && !record.is_legacy() {
        for folder in train_classes.extract_if(.., |folder| Split::of_folder(folder) == Some(Split::Test)) {
            tracing::warn!(
                "skipped {}: its name says that it is no class. If it is one, rename it.",
                folder.display()
            );
        }
    }
    let classes: Vec<String> = train_classes.iter().map(|folder| file_name(folder)).collect();
    if !(2..=MAX_CLASSES).contains(&classes.len()) {
        let cause =
            format!("it needs 2 to {MAX_CLASSES} folders, one for each class, and has {}", classes.len());
        return Err(DataError::new(train_folder, cause));
    }

    let mut files = Vec::new();
    for (class, folder) in train_classes.iter().enumerate() {
        let mut paths = image_files(folder, record)?;
        shuffle(root, &mut paths, record);
        let file = |path, split| ImageFile { path, class, split, is_split_given: false };
        for (split, one_in) in HOLD_OUT {
            if split_folders[split as usize].is_none() {
                let count = paths.len().div_ceil(one_in).min(paths.len() - 1);
                files.extend(paths.drain(..count).map(|path| file(path, split)));
            }
        }
        files.extend(paths.into_iter().map(|path| file(path, Split::Train)));
    }

    for split in [Split::Validation, Split::Test] {
        let Some(split_folder) = &split_folders[split as usize] else { continue };
        for folder in class_folders(split_folder)? {
            let Some(class) = classes.iter().position(|name| *name == file_name(&folder)) else {
                return Err(DataError::new(&folder, "the training folder has no such class"));
            };
            let file = |path| ImageFile { path, class, split, is_split_given: true };
            files.extend(image_files(&folder, record)?.into_iter().map(file));
        }
    }
    Ok(Index { classes, files })
}

/// The folder of each [`Split`], if it has one.
fn split_folders(root: &Path) -> Result<[Option<PathBuf>; 3], DataError> {
    // A `train` folder without subfolders is a class of trains.
    let is_train_split =
        |path: &PathBuf| Split::of_folder(path) == Some(Split::Train) && has_subfolders(path);
    if !sorted_entries(root)?.iter().any(is_train_split) {
        return Ok([const { None }; 3]);
    }
    let is_split_folder = |path: &Path| path.is_dir() && Split::of_folder(path).is_some();
    let mut folders = filter_entries(root, is_split_folder, "it is not train, val or test")?;
    for folder in folders.extract_if(.., |folder| !has_subfolders(folder)) {
        let name = folder.display();
        tracing::warn!(
            "skipped {name}: it has no classes, so training images are held out in its place. `predict` can label it."
        );
    }
    let folder = |split: Split| split.folder_among(&folders).map(Option::<&PathBuf>::cloned);
    Ok([folder(Split::Train)?, folder(Split::Validation)?, folder(Split::Test)?])
}

fn has_subfolders(folder: &Path) -> bool {
    subfolders(folder).is_ok_and(|folders| !folders.is_empty())
}

fn class_folders(parent: &Path) -> Result<Vec<PathBuf>, DataError> {
    filter_entries(parent, Path::is_dir, "it is in no class's folder")
}

fn image_files(class_folder: &Path, record: &DataRecord) -> Result<Vec<PathBuf>, DataError> {
    let formats = if record.is_legacy() { "PNG or JPEG" } else { IMAGE_FORMATS };
    let files = filter_entries(class_folder, |path| record.lists(path), &format!("it is no {formats} file"))?;
    if files.is_empty() {
        return Err(DataError::new(class_folder, format!("this class has no {formats} file")));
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
