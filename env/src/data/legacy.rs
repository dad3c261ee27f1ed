//! How runs without a [record](super::DataRecord) read their folders of images.

use std::path::{Path, PathBuf};

use rand::seq::SliceRandom;

use super::listing::has_extension;
use super::picture::{EncodedImage, Picture};
use crate::error::DataError;
use crate::rng::{Purpose, keyed_rng};

pub(super) const RANGE_WARNING: &str = "this run keeps its old preprocessing, which reads only the top byte of \
    16-bit values; a new run would use their real range";
pub(super) const SPLIT_WARNING: &str = "this run keeps its old split, and cannot check it: if files were added, \
    removed or renamed since training, its test holds training images";

/// Such a run saw no other format, and one more file would shift its splits.
pub(super) fn is_image(path: &Path) -> bool {
    has_extension(path, "png jpg jpeg")
}

pub(super) fn shuffle(paths: &mut [PathBuf]) {
    paths.shuffle(&mut keyed_rng(0, Purpose::Shuffle, 0));
}

/// It also took JPEG files that are cut short.
pub(super) fn open(path: &Path) -> Result<Picture, DataError> {
    let encoded = EncodedImage::read(path)?;
    let image = encoded.decode_leniently(true)?;
    if encoded.is_truncated(&image) {
        tracing::warn!("{}: this JPEG is cut short, but the run keeps it in its data", path.display());
    }
    Ok(Picture(image))
}
