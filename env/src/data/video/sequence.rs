//! Finds the frames and the ground truth in the folder of an image sequence.

use std::path::{Path, PathBuf};

use super::order;
use crate::data::listing::{IMAGE_FORMATS, file_name, is_hidden, is_image, sorted_entries};
use crate::error::DataError;

/// The subfolders in which OTB, VOT and MOTChallenge keep a sequence's frames.
const FRAME_FOLDERS: [&str; 3] = ["img", "color", "img1"];

/// The frames in `folder` or in its frame subfolder, in natural order.
pub(super) fn frame_files(folder: &Path) -> Result<Vec<PathBuf>, DataError> {
    let subfolder = sorted_entries(folder)?.into_iter().find(|path| is_frame_folder(path));
    let folder = subfolder.as_deref().unwrap_or(folder);
    let files: Vec<PathBuf> =
        sorted_entries(folder)?.into_iter().filter(|path| is_image(path) && !is_hidden(path)).collect();
    if files.is_empty() {
        return Err(DataError::new(folder, format!("it holds no {IMAGE_FORMATS} frame")));
    }
    order::sort(files).map_err(|cause| DataError::new(folder, cause))
}

/// The `groundtruth*.txt` files in `folder`, or beside it if it is a frame subfolder.
pub(crate) fn ground_truth_files(folder: &Path) -> Result<Vec<PathBuf>, DataError> {
    let sequence = if is_frame_folder(folder) { folder.join("..") } else { folder.to_owned() };
    Ok(sorted_entries(&sequence)?.into_iter().filter(|path| is_ground_truth(path)).collect())
}

fn is_frame_folder(path: &Path) -> bool {
    path.is_dir() && FRAME_FOLDERS.contains(&file_name(path).to_lowercase().as_str())
}

fn is_ground_truth(path: &Path) -> bool {
    let name = file_name(path).to_lowercase();
    let has_the_name = name.starts_with("groundtruth") && name.ends_with(".txt");
    // OTB's Human4 has an empty file for a first object that it lacks.
    has_the_name && path.metadata().is_ok_and(|metadata| metadata.len() > 0)
}
