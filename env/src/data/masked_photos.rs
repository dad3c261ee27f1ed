//! Photographs with a mask of the main object in each, as in DUTS (Wang et al. 2017).

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::record::DataRecord;
use super::video::Frame;
use crate::error::DataError;

/// The files of photographs and of their masks, in the order of their names.
pub struct MaskedPhotos {
    files: Vec<[PathBuf; 2]>,
}

impl MaskedPhotos {
    /// Each image in `photos` needs one in `masks` with its name but for the extension, white on the object.
    pub fn open(photos: &Path, masks: &Path, record: &DataRecord) -> Result<Self, DataError> {
        let name = |file: &Path, folder: &Path| {
            file.strip_prefix(folder).unwrap_or(file).with_extension("").to_string_lossy().to_lowercase()
        };
        let by_name = BTreeMap::from_iter(
            record.find_images(masks)?.into_iter().map(|mask| (name(&mask, masks), mask)),
        );
        let pair = |photo: PathBuf| match by_name.get(&name(&photo, photos)) {
            Some(mask) => Ok([photo, mask.clone()]),
            None => Err(DataError::new(&photo, format!("{} has no mask of its name", masks.display()))),
        };
        Ok(Self { files: record.find_images(photos)?.into_iter().map(pair).collect::<Result<_, _>>()? })
    }

    /// The number of photographs, which is at least 1.
    pub fn count(&self) -> usize {
        self.files.len()
    }

    /// An `index` past the last starts again from the first.
    pub(crate) fn photo(&self, index: usize) -> Result<Frame, DataError> {
        Frame::open(&self.files[index % self.count()][0])
    }

    pub(crate) fn mask(&self, index: usize) -> Result<Frame, DataError> {
        Frame::open(self.mask_file(index))
    }

    pub(crate) fn mask_file(&self, index: usize) -> &Path {
        &self.files[index % self.count()][1]
    }
}
