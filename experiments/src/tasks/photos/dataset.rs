//! Opens the photographs of a config, without the detail that no view would resolve.

use std::sync::Arc;

use anyhow::Result;
use foveate_env::DataError;
use foveate_env::data::folder::PhotoFolder;
use foveate_env::data::video::Frame;
use foveate_env::data::{DataRecord, MegapixelMnist, PhotoSet, Split};
use foveate_env::geometry::BBox;
use rayon::prelude::*;

use super::config::{PhotoConfig, PhotoSource};
use crate::error::{bad_input, require};
use crate::tasks::datasets::{SPLITS, check_sizes, given, mnist};
use crate::train::Setup;

/// The training images whose sizes stand for all.
const MEASURED_IMAGES: usize = 63;

pub(super) fn open(
    config: &PhotoConfig,
    setup: &Setup,
    record: &mut DataRecord,
) -> Result<Arc<dyn PhotoSet>> {
    let max_side = config.max_side();
    let set: Arc<dyn PhotoSet> = match &config.source {
        PhotoSource::Folder(path)
            if path.as_os_str().is_empty()
                && let Some(own) = &setup.photos =>
        {
            check_photos(own.as_ref()).map(|()| own.clone())?
        }
        PhotoSource::Folder(path) => return Ok(Arc::new(PhotoFolder::open(given(path)?, max_side, record)?)),
        PhotoSource::Megapixel => match MegapixelMnist::new(mnist(setup.data.as_deref())?) {
            Some(set) => Arc::new(set),
            None => {
                return Err(bad_input!(
                    "`--data`: these digits are too few to give each split all ten classes"
                ));
            }
        },
    };
    Ok(Arc::new(Shrunk { set, max_side }))
}

/// The classes that it trains on. If that is only the first, the others are its anomalies.
pub(super) fn trained_classes(set: &dyn PhotoSet) -> Vec<String> {
    let mut classes = set.classes();
    if set.labels(Split::Train).iter().all(|&label| label == 0) {
        classes.truncate(1);
    }
    classes
}

/// The median width and the median height of the training images.
pub(super) fn median_size(set: &dyn PhotoSet) -> Result<[usize; 2]> {
    let count = set.labels(Split::Train).len().min(MEASURED_IMAGES);
    let size = |index| set.image(Split::Train, index).map(|frame| frame.size());
    let mut sizes = (0..count).into_par_iter().map(size).collect::<Result<Vec<_>, _>>()?;
    Ok([0, 1].map(|axis| sizes.select_nth_unstable_by_key(count / 2, |size| size[axis]).1[axis]))
}

fn check_photos(photos: &dyn PhotoSet) -> Result<()> {
    let classes = photos.classes().len();
    check_sizes(|split| photos.labels(split).len())?;
    let largest = SPLITS.into_iter().flat_map(|split| photos.labels(split)).max().unwrap_or(0);
    require!(largest < classes, "the program's images have the label {largest}, but only {classes} classes");
    Ok(())
}

struct Shrunk {
    set: Arc<dyn PhotoSet>,
    max_side: f64,
}

impl PhotoSet for Shrunk {
    fn classes(&self) -> Vec<String> {
        self.set.classes()
    }

    fn labels(&self, split: Split) -> Vec<usize> {
        self.set.labels(split)
    }

    fn image(&self, split: Split, index: usize) -> Result<Frame, DataError> {
        Ok(self.set.image(split, index)?.shrunk(self.max_side).into_owned())
    }

    fn boxes(&self, split: Split, index: usize) -> Vec<BBox> {
        self.set.boxes(split, index)
    }

    fn name(&self, split: Split, index: usize) -> Option<String> {
        self.set.name(split, index)
    }
}
