//! Finds image sequences, and the frames and the ground truth in the folder of each.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::order;
use crate::data::listing::{
    IMAGE_FORMATS, file_name, is_common_image, is_hidden, is_image, sorted_entries, subfolders,
};
use crate::data::picture::{EncodedImage, PixelRange};
use crate::error::DataError;

/// The subfolders in which OTB, VOT and MOTChallenge keep a sequence's frames.
const FRAME_FOLDERS: [&str; 3] = ["img", "color", "img1"];

/// The most frames of a folder, evenly spread, that decide its range of 16-bit values.
const SAMPLED_FRAMES: usize = 64;

/// The frames in `folder` or in its frame subfolder, in natural order.
pub(super) fn frame_files(folder: &Path) -> Result<Vec<PathBuf>, DataError> {
    let subfolder = sorted_entries(folder)?.into_iter().find(|path| is_frame_folder(path));
    let folder = subfolder.as_deref().unwrap_or(folder);
    let visible = sorted_entries(folder)?.into_iter().filter(|path| !is_hidden(path));
    let (mut files, others): (Vec<_>, Vec<_>) = visible.partition(|path| is_common_image(path));
    // Beside frames of a common format, a GIF is their preview, and a PGM their mask.
    if files.is_empty() {
        files.extend(others.into_iter().filter(|path| is_image(path)));
    }
    if files.is_empty() {
        return Err(DataError::new(folder, format!("it holds no {IMAGE_FORMATS} frame")));
    }
    order::sort(files).map_err(|cause| DataError::new(folder, cause))
}

/// An unreadable frame is named when its turn comes.
pub(super) fn range_of_images(files: &[PathBuf]) -> Option<PixelRange> {
    let sample = files.par_iter().step_by(files.len().div_ceil(SAMPLED_FRAMES));
    PixelRange::choose(sample.filter_map(|file| EncodedImage::read(file).ok()?.range()).collect::<Vec<_>>())
}

/// The `groundtruth*.txt` files in `folder`, or beside it if it is a frame subfolder.
pub(super) fn ground_truth_files(folder: &Path) -> Result<Vec<PathBuf>, DataError> {
    let sequence = if is_frame_folder(folder) { folder.join("..") } else { folder.to_owned() };
    Ok(sorted_entries(&sequence)?.into_iter().filter(|path| is_ground_truth(path)).collect())
}

/// The name and the truth of each object in the folders of `sequences`, or in theirs as in LaSOT. There is one at least.
pub(crate) fn find_sequences(sequences: &Path) -> Result<Vec<(String, PathBuf)>, DataError> {
    let mut truths = Vec::new();
    for folder in subfolders(sequences)? {
        let own = named_truths(&folder)?;
        if own.is_empty() {
            for inner in subfolders(&folder)? {
                truths.extend(named_truths(&inner)?);
            }
        }
        truths.extend(own);
    }
    if truths.is_empty() {
        return Err(DataError::new(sequences, "none of its folders holds a groundtruth file"));
    }
    Ok(truths)
}

pub(super) fn named_truths(folder: &Path) -> Result<Vec<(String, PathBuf)>, DataError> {
    let files = ground_truth_files(folder)?;
    let name = |file: &Path| match object_number(file) {
        Some(number) if files.len() > 1 => format!("{}.{number}", file_name(folder)),
        _ => file_name(folder),
    };
    Ok(files.iter().map(|file| (name(file), file.clone())).collect())
}

/// The 2 of `groundtruth_rect.2.txt`.
pub(crate) fn object_number(truth: &Path) -> Option<String> {
    Some(truth.with_extension("").extension()?.to_string_lossy().into_owned())
}

fn is_frame_folder(path: &Path) -> bool {
    FRAME_FOLDERS.contains(&file_name(path).to_lowercase().as_str()) && path.is_dir()
}

fn is_ground_truth(path: &Path) -> bool {
    let name = file_name(path).to_lowercase();
    let has_the_name = name.starts_with("groundtruth") && name.ends_with(".txt");
    // OTB's Human4 has an empty file for a first object that it lacks.
    has_the_name && path.metadata().is_ok_and(|metadata| metadata.len() > 0)
}
