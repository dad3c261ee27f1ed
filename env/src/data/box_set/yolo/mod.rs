//! YOLO's layout: a text file for each image, with a row for each object.

mod description;
mod rows;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::annotation::{Annotation, Unit, all_of};
use super::listing::{Listing, lower_case, stem, warn_of};
use crate::data::dataset::Split;
use crate::data::text::read_text;
use crate::error::DataError;
pub(super) use description::Description;
use rows::MAX_MIB;

/// An image without a file has no object, unless no image of its split or folder has one.
pub(super) fn read(listing: &Listing, description: Description) -> Result<Vec<Annotation>, DataError> {
    let mut files: HashMap<_, _> = listing.files("txt").map(|file| (key(listing, file), file)).collect();
    let labelled =
        |(image, split): (&PathBuf, _)| (image.clone(), split, files.get(&key(listing, image)).copied());
    let mut images = Vec::from_iter(description.images(listing)?.into_iter().map(labelled));

    let group = |image: &Path, split: &Option<Split>| {
        split.map(|split| split as usize).ok_or(image.with_file_name(""))
    };
    let with_labels = images.iter().filter(|(.., file)| file.is_some());
    let groups: HashSet<_> = with_labels.map(|(image, split, _)| group(image, split)).collect();
    if groups.is_empty() {
        let cause = "none of its images has a .txt file, beside it or in a folder `labels` beside `images`";
        return if description.has_names() {
            Err(DataError::new(&description.file, cause))
        } else {
            Ok(Vec::new())
        };
    }
    let skipped =
        Vec::from_iter(images.extract_if(.., |(image, split, _)| !groups.contains(&group(image, split))));
    warn_of("skipped the images of a folder without any labels", skipped.iter().map(|(image, ..)| image));
    let unlabelled = images.iter().filter(|(.., file)| file.is_none());
    warn_of("images without a .txt file count as empty", unlabelled.map(|(image, ..)| image));
    listing.images().for_each(|image| _ = files.remove(&key(listing, image)));
    let is_label = |file: &&PathBuf| listing.relative(file).iter().any(|part| lower_case(part) == "labels");
    let orphans = files.into_values().filter(is_label).filter(|file| stem(file) != "classes");
    warn_of("skipped labels without an image", BTreeSet::from_iter(orphans));

    let names = description.names(listing)?;
    let annotation = |(image, split, file): (PathBuf, _, Option<&PathBuf>)| {
        let source = file.unwrap_or(&image).clone();
        let text = file.map(|file| read_text(file, MAX_MIB)).transpose()?.unwrap_or_default();
        let labels = rows::labels(&text, &names, description.kpt_shape.is_some());
        let labels = labels.map_err(|cause| DataError::new(&source, cause))?;
        Ok(Annotation { image, split, source, unit: Unit::Shares, labels })
    };
    all_of(&listing.root, images.into_par_iter().map(annotation).collect())
}

/// What an image and its labels share: the path, but for the extension and the folders `images` and `labels`.
fn key(listing: &Listing, file: &Path) -> Vec<String> {
    let mut parts = Vec::from_iter(listing.relative(file).with_extension("").iter().map(lower_case));
    parts.retain(|part| part != "images" && part != "labels");
    parts
}
