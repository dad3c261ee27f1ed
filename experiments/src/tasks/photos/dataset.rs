//! Opens the photographs of a config.

use std::sync::Arc;

use anyhow::Result;
use foveate_env::data::folder::PhotoFolder;
use foveate_env::data::{DataRecord, MegapixelMnist, PhotoSet};

use super::config::PhotoSource;
use crate::error::{bad_input, require};
use crate::tasks::datasets::{SPLITS, check_sizes, given, mnist};
use crate::train::Setup;

pub(crate) fn open(
    source: &PhotoSource,
    setup: &Setup,
    record: &mut DataRecord,
) -> Result<Arc<dyn PhotoSet>> {
    match source {
        PhotoSource::Folder(path)
            if path.as_os_str().is_empty()
                && let Some(own) = &setup.photos =>
        {
            check_photos(own.as_ref()).map(|()| own.clone())
        }
        PhotoSource::Folder(path) => Ok(Arc::new(PhotoFolder::open(given(path)?, record)?)),
        PhotoSource::Megapixel => match MegapixelMnist::new(mnist(setup.data.as_deref())?) {
            Some(set) => Ok(Arc::new(set)),
            None => Err(bad_input!("`--data`: these digits are too few to give each split all ten classes")),
        },
    }
}

fn check_photos(photos: &dyn PhotoSet) -> Result<()> {
    let classes = photos.classes().len();
    check_sizes(classes, |split| photos.labels(split).len())?;
    let largest = SPLITS.into_iter().flat_map(|split| photos.labels(split)).max().unwrap_or(0);
    require!(largest < classes, "the program's images have the label {largest}, but only {classes} classes");
    Ok(())
}
