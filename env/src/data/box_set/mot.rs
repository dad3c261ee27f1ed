//! MOTChallenge's layout as CVAT writes it: a sequence has `img1/`, `gt/gt.txt`, and its classes in `gt/labels.txt`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::annotation::{Annotation, Label, Unit};
use super::listing::{Listing, stem};
use super::stretches::splits_in_time;
use crate::data::box_files::tracks::{self, Source};
use crate::data::text::read_text;
use crate::error::DataError;

pub(super) fn read(listing: &Listing) -> Result<Vec<Annotation>, DataError> {
    let mut annotations = Vec::new();
    for names in listing.files("txt").filter(|file| file.ends_with("gt/labels.txt")) {
        annotations.extend(sequence(listing, names)?);
    }
    Ok(annotations)
}

/// Unless its folder names a split, a sequence is split in time.
fn sequence(listing: &Listing, names: &Path) -> Result<Vec<Annotation>, DataError> {
    let (truth, classes) = (names.with_file_name("gt.txt"), read_text(names, 1)?);
    let folder = names.ancestors().nth(2).expect("it lies in gt/").join("img1");
    let images = listing.images().filter(|image| image.starts_with(&folder));
    let mut frames: BTreeMap<i64, (&PathBuf, Vec<Label>)> =
        images.filter_map(|image| Some((stem(image).parse().ok()?, (image, Vec::new())))).collect();
    for row in tracks::read(&truth, Source::GroundTruth)? {
        let Some(bbox) = row.bbox else { continue };
        let place = format!("line {}", row.line);
        let refuse = |cause: String| DataError::new(&truth, format!("{place}: {cause}"));
        let class = row.class.and_then(|class| classes.lines().nth((class as usize).checked_sub(1)?));
        let class = class.ok_or_else(|| refuse(format!("its class is no line of {}", names.display())))?;
        let missing = || refuse(format!("{} has no frame {}", folder.display(), row.frame));
        let (_, labels) = frames.get_mut(&row.frame).ok_or_else(missing)?;
        let (class, edges) = (class.trim().to_owned(), bbox.moved([-1.0; 2]).edges());
        labels.push(Label { place, class, edges, is_crowd: row.is_zero_marked, area: None });
    }
    let splits = splits_in_time(&Vec::from_iter(frames.values().map(|(_, labels)| !labels.is_empty())));
    let annotation = |((image, labels), split): ((&PathBuf, _), _)| Annotation {
        image: image.clone(),
        split: listing.split_of_folder(image).or(Some(split)),
        source: truth.clone(),
        unit: Unit::Pixels(None),
        labels,
    };
    Ok(frames.into_values().zip(splits).map(annotation).collect())
}
