//! Finds the frames and the ground truth in the folder of an image sequence.

use std::path::{Path, PathBuf};

use crate::data::listing::{file_name, is_hidden, is_image, sorted_entries};
use crate::error::DataError;

/// The subfolders in which OTB, VOT and MOTChallenge keep a sequence's frames.
const FRAME_FOLDERS: [&str; 3] = ["img", "color", "img1"];
/// For sorting, numbers are padded with zeros to this many digits.
const NUMBER_WIDTH: usize = 20;

/// The frames in `folder` or in its frame subfolder, in natural order.
pub(super) fn frame_files(folder: &Path) -> Result<Vec<PathBuf>, DataError> {
    let subfolder = sorted_entries(folder)?.into_iter().find(|path| is_frame_folder(path));
    let folder = subfolder.as_deref().unwrap_or(folder);
    let mut files: Vec<PathBuf> =
        sorted_entries(folder)?.into_iter().filter(|path| is_image(path) && !is_hidden(path)).collect();
    if files.is_empty() {
        return Err(DataError::new(folder, "it holds no PNG or JPEG frame"));
    }
    files.sort_by_cached_key(|file| natural_sort_key(&file_name(file)));
    Ok(files)
}

/// The `groundtruth*.txt` files in `folder`, or beside it if it is a frame subfolder.
pub(super) fn ground_truth_files(folder: &Path) -> Result<Vec<PathBuf>, DataError> {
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

/// A key under which `frame9` comes before `Frame10`.
fn natural_sort_key(name: &str) -> Vec<Vec<u8>> {
    let name = name.to_lowercase();
    let mut key = Vec::new();
    for run in name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        let padding = if run[0].is_ascii_digit() { NUMBER_WIDTH.saturating_sub(run.len()) } else { 0 };
        let mut part = vec![b'0'; padding];
        part.extend(run);
        key.push(part);
    }
    key
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_are_sorted_by_their_numbers() {
        let mut names = ["Frame10.png", "frame9.jpg", "frame011.png", "frame1.png"];
        names.sort_by_key(|name| natural_sort_key(name));
        assert_eq!(names, ["frame1.png", "frame9.jpg", "Frame10.png", "frame011.png"]);
    }
}
