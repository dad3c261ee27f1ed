//! Finds the classes, splits and image files of a folder.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rand::seq::SliceRandom;

use crate::data::box_set::is_hints;
use crate::data::dataset::Split;
use crate::data::image_set::{HeldOut, ImageFile, shuffle};
use crate::data::listing::{
    HOW_TO_CONVERT, IMAGE_FORMATS, file_name, is_hidden, sorted_entries, subfolders, walk,
};
use crate::data::record::DataRecord;
use crate::error::DataError;
use crate::rng::{Purpose, keyed_rng};

const MAX_CLASSES: usize = 4096;
/// The most skipped entries of a folder that get a warning each.
const MAX_WARNINGS: usize = 10;

pub(super) struct Index {
    pub(super) classes: Vec<String>,
    pub(super) files: Vec<ImageFile>,
    pub(super) held_out: HeldOut,
}

impl Index {
    /// The files of each [`Split`].
    pub(super) fn splits(&self, root: &Path) -> Result<[Vec<usize>; 3], DataError> {
        let mut splits = [const { Vec::new() }; 3];
        for (index, file) in self.files.iter().enumerate().filter(|(_, file)| !file.is_left_out) {
            splits[file.split as usize].push(index);
        }
        if splits.iter().any(Vec::is_empty) {
            let cause = "too few images for training, validation and a test: a class needs three that are no copies of one another";
            return Err(DataError::new(root, cause));
        }
        let tested =
            BTreeSet::from_iter(splits[Split::Test as usize].iter().map(|&file| self.files[file].class));
        let untested = Vec::from_iter((0..self.classes.len()).filter(|class| !tested.contains(class)));
        if let [first, ..] = untested[..] {
            let (count, name) = (untested.len(), &self.classes[first]);
            tracing::warn!(
                "{count} classes have no test image, such as {name:?}, so no score says how well they are learnt"
            );
        }
        // An evaluation may use only the first few samples, which must not all be of one class.
        for split in &mut splits {
            split.shuffle(&mut keyed_rng(0, Purpose::Shuffle, 1));
        }
        Ok(splits)
    }
}

/// With one class to train on, the held-out folders may have further ones: its anomalies.
pub(super) fn index(root: &Path, min_classes: usize, record: &DataRecord) -> Result<Index, DataError> {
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
    if let Some(folder) =
        train_classes.iter().find(|folder| folder.file_name().and_then(OsStr::to_str).is_none())
        && record.format() > 2
    {
        return Err(DataError::new(folder, "a class's name must be UTF-8: rename the folder"));
    }
    let mut classes: Vec<String> = train_classes.iter().map(|folder| file_name(folder)).collect();
    if !(min_classes..=MAX_CLASSES).contains(&classes.len()) {
        let cause = format!(
            "it needs {min_classes} to {MAX_CLASSES} folders, one for each class, and has {}",
            classes.len()
        );
        return Err(DataError::new(train_folder, cause));
    }

    let held_out = HeldOut(split_folders.each_ref().map(Option::is_none));
    let mut files = Vec::new();
    for (class, folder) in train_classes.iter().enumerate() {
        let mut paths = image_files(folder, record)?;
        shuffle(root, &mut paths, record);
        let splits = held_out.deal(paths.len());
        files.extend(paths.into_iter().zip(splits).map(|(path, split)| ImageFile::dealt(path, class, split)));
    }

    for split in [Split::Validation, Split::Test] {
        let Some(split_folder) = &split_folders[split as usize] else { continue };
        for folder in class_folders(split_folder)? {
            let name = file_name(&folder);
            if train_classes.len() == 1 && !classes.contains(&name) {
                classes.push(name.clone());
            }
            let Some(class) = classes.iter().position(|known| *known == name) else {
                return Err(DataError::new(&folder, "the training folder has no such class"));
            };
            let file = |path| ImageFile::given(path, class, split);
            files.extend(image_files(&folder, record)?.into_iter().map(file));
        }
    }
    Ok(Index { classes, files, held_out })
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
    let mut folders = keep(root, entries_but_hints(root)?, is_split_folder, "it is not train, val or test");
    for folder in folders.extract_if(.., |folder| !has_subfolders(folder)) {
        let name = folder.display();
        tracing::warn!(
            "skipped {name}: it has no classes, so training images are held out in its place. `predict` can label it."
        );
    }
    let folder = |split: Split| split.folder_among(&folders).map(Option::<&PathBuf>::cloned);
    Ok([folder(Split::Train)?, folder(Split::Validation)?, folder(Split::Test)?])
}

fn entries_but_hints(folder: &Path) -> Result<impl Iterator<Item = PathBuf>, DataError> {
    Ok(sorted_entries(folder)?.into_iter().filter(|path| !is_hints(path)))
}

fn has_subfolders(folder: &Path) -> bool {
    subfolders(folder).is_ok_and(|folders| !folders.is_empty())
}

fn class_folders(parent: &Path) -> Result<Vec<PathBuf>, DataError> {
    Ok(keep(parent, entries_but_hints(parent)?, Path::is_dir, "it is in no class's folder"))
}

fn image_files(class_folder: &Path, record: &DataRecord) -> Result<Vec<PathBuf>, DataError> {
    let formats = if record.is_legacy() { "PNG or JPEG" } else { IMAGE_FORMATS };
    let entries = match record.format() {
        ..3 => Vec::from_iter(sorted_entries(class_folder)?),
        _ => walk(class_folder, true)?,
    };
    let reason = format!("it is no {formats} file. {HOW_TO_CONVERT}");
    let files = keep(class_folder, entries, |path| record.lists(path), &reason);
    if files.is_empty() {
        return Err(DataError::new(class_folder, format!("this class has no {formats} file")));
    }
    Ok(files)
}

/// The visible `entries` of `folder` that `accept` passes. The others get a warning, with `skip_reason`.
fn keep(
    folder: &Path,
    entries: impl IntoIterator<Item = PathBuf>,
    accept: impl Fn(&Path) -> bool,
    skip_reason: &str,
) -> Vec<PathBuf> {
    let (accepted, skipped): (Vec<_>, Vec<_>) =
        entries.into_iter().partition(|path| !is_hidden(path) && accept(path));
    for path in skipped.iter().take(MAX_WARNINGS) {
        let reason = if is_hidden(path) { "it is hidden" } else { skip_reason };
        tracing::warn!("skipped {}: {reason}", path.display());
    }
    if skipped.len() > MAX_WARNINGS {
        tracing::warn!("skipped {} more in {}", skipped.len() - MAX_WARNINGS, folder.display());
    }
    accepted
}
