//! The boxes that may come with a folder of classes, to show what tells them apart.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::annotation::{Annotation, Resolved, all_of};
use super::coco;
use super::listing::Listing;
use crate::data::listing::{file_name, sorted_entries};
use crate::error::DataError;
use crate::geometry::BBox;

pub(in crate::data) fn is_hints(path: &Path) -> bool {
    file_name(path).eq_ignore_ascii_case("boxes.json")
}

/// The boxes of each image that `root/boxes.json` lists in COCO's layout, as shares of its width and height.
pub(in crate::data) fn read_hints(root: &Path) -> Result<HashMap<PathBuf, Vec<BBox>>, DataError> {
    let Some(file) = sorted_entries(root)?.into_iter().find(|path| is_hints(path)) else {
        return Ok(HashMap::new());
    };
    let annotations = coco::read(&Listing::of(root)?.with_labels_only_in(&file))?;
    if annotations.iter().all(|annotation| annotation.labels.is_empty()) {
        return Err(DataError::new(&file, "it has no box of this folder's images in COCO's layout"));
    }
    let boxes = |annotation: &Annotation| {
        let Resolved { size, objects } = annotation.resolve()?;
        let shares = objects.iter().map(|(_, object)| object.bbox.scaled(size.map(|side| 1.0 / side as f64)));
        Ok((annotation.image.clone(), shares.collect()))
    };
    Ok(all_of(root, annotations.par_iter().map(boxes).collect())?.into_iter().collect())
}
