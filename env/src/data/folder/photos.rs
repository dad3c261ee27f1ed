//! The images of a folder at their own sizes, read from disk each time.

use std::path::{Path, PathBuf};

use super::scan::{self, Index};
use crate::data::dataset::Split;
use crate::data::image_set::{self, ImageFile};
use crate::data::photo_set::PhotoSet;
use crate::data::picture::Reader;
use crate::data::record::DataRecord;
use crate::data::video::Frame;
use crate::error::DataError;

/// A folder with the layout and the splits of an [`ImageFolder`](super::ImageFolder). Only its index is in memory.
pub struct PhotoFolder {
    root: PathBuf,
    index: Index,
    /// The files of each [`Split`].
    splits: [Vec<usize>; 3],
    reader: Reader,
}

impl PhotoFolder {
    /// Lists `folder`, and names all unreadable images at once. A new `record` is filled in.
    pub fn open(folder: &Path, record: &mut DataRecord) -> Result<Self, DataError> {
        let mut index = scan::index(folder, record)?;
        image_set::survey(
            folder,
            &mut index.files,
            &|count| index.held_out.deal(count),
            &|_, _| true,
            record,
        )?;
        Ok(Self { root: folder.to_owned(), splits: index.splits(folder)?, index, reader: record.reader() })
    }

    fn file(&self, split: Split, index: usize) -> &ImageFile {
        &self.index.files[self.splits[split as usize][index]]
    }
}

impl PhotoSet for PhotoFolder {
    fn classes(&self) -> Vec<String> {
        self.index.classes.clone()
    }

    fn labels(&self, split: Split) -> Vec<usize> {
        self.splits[split as usize].iter().map(|&file| self.index.files[file].class).collect()
    }

    fn image(&self, split: Split, index: usize) -> Result<Frame, DataError> {
        Ok(self.reader.open(&self.file(split, index).path)?.into_frame())
    }

    fn name(&self, split: Split, index: usize) -> Option<String> {
        Some(image_set::relative_name(&self.root, &self.file(split, index).path))
    }
}
