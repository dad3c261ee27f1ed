//! An image file of a data set, and the hashes that identify it.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::data::dataset::Split;

pub(crate) struct ImageFile {
    pub(crate) path: PathBuf,
    pub(crate) class: usize,
    pub(crate) split: Split,
    /// Whether the user chose the split, by the folder that holds the file.
    pub(super) is_split_given: bool,
    /// Whether it is a copy of an image in another split, which would flatter a score.
    pub(crate) is_left_out: bool,
}

impl ImageFile {
    /// One whose split is ours to choose.
    pub(crate) fn dealt(path: PathBuf, class: usize, split: Split) -> Self {
        Self { path, class, split, is_split_given: false, is_left_out: false }
    }

    pub(crate) fn given(path: PathBuf, class: usize, split: Split) -> Self {
        Self { is_split_given: true, ..Self::dealt(path, class, split) }
    }
}

/// A name that is the same on every system, wherever `root` lies.
pub(crate) fn relative_name(root: &Path, path: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().replace('\\', "/")
}

pub(super) fn name_hash(root: &Path, path: &Path) -> u64 {
    hash(relative_name(root, &path.with_extension("")))
}

pub(crate) fn hash(bytes: impl AsRef<[u8]>) -> u64 {
    u64::from_le_bytes(*Sha256::digest(bytes).first_chunk().expect("a digest has 32 bytes"))
}
