//! The images of a folder at their own aspects, each decoded once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::scan::{self, Index};
use crate::data::box_set::read_hints;
use crate::data::dataset::Split;
use crate::data::frame_store::FrameStore;
use crate::data::image_set::{self, ImageFile};
use crate::data::photo_set::PhotoSet;
use crate::data::picture::Reader;
use crate::data::record::DataRecord;
use crate::data::video::Frame;
use crate::error::DataError;
use crate::geometry::BBox;

/// A folder with the layout and the splits of an [`ImageFolder`](super::ImageFolder). Only its index is in memory.
pub struct PhotoFolder {
    root: PathBuf,
    index: Index,
    /// The files of each [`Split`].
    splits: [Vec<usize>; 3],
    boxes: HashMap<PathBuf, Vec<BBox>>,
    store: FrameStore,
    reader: Reader,
}

impl PhotoFolder {
    /// Lists `folder`, and names all unreadable images at once. A new `record` is filled in.
    ///
    /// It may have one class. Its images are [shrunk](Frame::shrunk) to `max_side`.
    pub fn open(folder: &Path, max_side: f64, record: &mut DataRecord) -> Result<Self, DataError> {
        let mut index = scan::index(folder, 1, record)?;
        let boxes = if record.format() > 2 { read_hints(folder)? } else { HashMap::new() };
        let store = FrameStore::new(max_side);
        image_set::survey(
            folder,
            &mut index.files,
            &|count| index.held_out.deal(count),
            &|_, _| true,
            &|path, picture| drop(store.keep(path, picture)),
            record,
        )?;
        Ok(Self {
            root: folder.to_owned(),
            splits: index.splits(folder)?,
            index,
            boxes,
            store,
            reader: record.reader(),
        })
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
        self.store.open(&self.file(split, index).path, self.reader)
    }

    fn boxes(&self, split: Split, index: usize) -> Vec<BBox> {
        self.boxes.get(&self.file(split, index).path).cloned().unwrap_or_default()
    }

    fn name(&self, split: Split, index: usize) -> Option<String> {
        Some(image_set::relative_name(&self.root, &self.file(split, index).path))
    }
}
