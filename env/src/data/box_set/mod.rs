//! Pictures with boxes around their objects, in the layouts of YOLO, COCO, Pascal VOC, CVAT, Label Studio and MOTChallenge.

mod annotation;
mod coco;
mod cvat;
mod hints;
mod label_studio;
mod listing;
mod mot;
mod object;
mod stretches;
#[cfg(test)]
mod tests;
mod voc;
mod yolo;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::dataset::Split;
use super::frame_store::FrameStore;
use super::image_set::{self, HeldOut, ImageFile, hash, relative_name};
use super::picture::Reader;
use super::record::DataRecord;
use super::video::Frame;
use crate::error::DataError;
use annotation::{Annotation, Resolved, all_of};
pub(super) use hints::{is_hints, read_hints};
use listing::Listing;
pub use object::Object;
pub use stretches::splits_in_time;

const MAX_CLASSES: usize = 2048;

/// An image file, and what is in it.
#[derive(Clone, Debug)]
pub struct BoxedImage {
    path: PathBuf,
    /// Its path within the data set's folder.
    pub name: String,
    /// The upright picture's width and height.
    pub size: [usize; 2],
    /// Its objects.
    pub objects: Vec<Object>,
}

/// A data set for detection. Only its labels are in memory.
///
/// Its classes, its splits and all its orders follow from names and boxes, so they are the same in every layout.
pub struct BoxSet {
    classes: Vec<String>,
    splits: [Vec<BoxedImage>; 3],
    reader: Reader,
}

impl BoxSet {
    /// Reads the labels below `root`, and names all wrong ones at once. A new `record` is filled in.
    pub fn open(root: &Path, record: &mut DataRecord) -> Result<Self, DataError> {
        let mut annotations = read_layout(&Listing::of(root)?)?;
        let stem_hash = |path: &Path| hash(path.file_stem().unwrap_or_default().as_encoded_bytes());
        annotations.sort_by_cached_key(|annotation| (stem_hash(&annotation.image), annotation.image.clone()));
        let resolved = all_of(root, annotations.par_iter().map(Annotation::resolve).collect())?;

        let names = resolved.iter().flat_map(|image| &image.objects).map(|(name, _)| name.clone());
        let classes = Vec::from_iter(BTreeSet::from_iter(names));
        if classes.len() > MAX_CLASSES {
            let cause = format!("it has {} classes, and the limit is {MAX_CLASSES}", classes.len());
            return Err(DataError::new(root, cause));
        }
        let mut splits = [const { Vec::new() }; 3];
        for (file, Resolved { size, objects }) in
            split(root, annotations, &resolved, record)?.into_iter().zip(resolved)
        {
            let numbered = |(name, object): (String, Object)| Object {
                class: classes.binary_search(&name).expect("each name is a class"),
                ..object
            };
            let objects = objects.into_iter().map(numbered).collect();
            let image = BoxedImage { name: relative_name(root, &file.path), path: file.path, size, objects };
            splits[file.split as usize].extend((!file.is_left_out).then_some(image));
        }
        let set = Self { classes, splits, reader: record.reader() };
        match Split::ALL.into_iter().find(|&split| set.objects(split).next().is_none()) {
            Some(split) => {
                let cause = match set.images(split).len() {
                    0 => format!(
                        "no image is left for the split {split:?}, since near copies stay together: \
                         label more scenes, or give `train`, `val` and `test` yourself"
                    ),
                    count => {
                        format!("the {count} images of the split {split:?} have no box: label more images")
                    }
                };
                Err(DataError::new(root, cause))
            }
            None => Ok(set),
        }
    }

    /// Drops all but so many of the training images.
    pub fn keep_training_images(&mut self, count: usize) {
        self.splits[Split::Train as usize].truncate(count);
    }

    /// The names of the classes that have a box, sorted.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The images of a split, in a random order.
    pub fn images(&self, split: Split) -> &[BoxedImage] {
        &self.splits[split as usize]
    }

    /// Each object of a split that is no crowd, with the index of its image.
    pub fn objects(&self, split: Split) -> impl Iterator<Item = (usize, &Object)> {
        let images = self.images(split).iter().enumerate();
        let all = images.flat_map(|(index, image)| image.objects.iter().map(move |object| (index, object)));
        all.filter(|(_, object)| !object.is_crowd)
    }

    /// Gives a function that decodes its images once, [shrunk](Frame::shrunk) to `max_side`.
    pub fn shrunk_frames(
        &self,
        max_side: f64,
    ) -> impl Fn(&BoxedImage) -> Result<Frame, DataError> + Send + Sync + use<> {
        let (store, reader) = (FrameStore::new(max_side), self.reader);
        move |image| store.open(&image.path, reader)
    }

    /// Decodes one of its images.
    pub fn frame(&self, image: &BoxedImage) -> Result<Frame, DataError> {
        Ok(self.reader.open(&image.path)?.into_frame())
    }
}

/// A YAML file with `names` settles the layout. Otherwise only one kind of label may be there.
fn read_layout(listing: &Listing) -> Result<Vec<Annotation>, DataError> {
    if let Some(description) = yolo::Description::find(listing)? {
        return yolo::read(listing, description);
    }
    let found = [
        ("YOLO's .txt files", yolo::read(listing, yolo::Description::default())?),
        ("COCO's .json files", coco::read(listing)?),
        ("Pascal VOC's .xml files", voc::read(listing)?),
    ];
    let mut found = Vec::from(found);
    // Tools often leave their own files beside what they have exported.
    if found.iter().all(|(_, annotations)| annotations.is_empty()) {
        found = vec![
            ("CVAT's annotations.xml", cvat::read(listing)?),
            ("Label Studio's tasks", label_studio::read(listing)?),
            ("MOTChallenge's gt.txt", mot::read(listing)?),
        ];
    }
    let mut found = found.into_iter().filter(|(_, annotations)| !annotations.is_empty());
    let cause = match (found.next(), found.next()) {
        (Some((_, annotations)), None) => return Ok(annotations),
        (Some((first, _)), Some((second, _))) => format!("it has both {first} and {second}: keep one kind"),
        (None, _) => "it has no images with labels in YOLO's .txt, COCO's .json or Pascal VOC's .xml files, \
             or as CVAT, Label Studio or `foveate dataset` export them"
            .to_owned(),
    };
    Err(DataError::new(&listing.root, cause))
}

/// Holds out training images for each split that the layout does not give, as for a folder of classes.
fn split(
    root: &Path,
    annotations: Vec<Annotation>,
    resolved: &[Resolved],
    record: &mut DataRecord,
) -> Result<Vec<ImageFile>, DataError> {
    let is_held_out = |annotation: &Annotation| annotation.split.is_some_and(|split| split != Split::Train);
    // A set that is all one split, such as COCO's val2017, is there to be trained on.
    let has_training = !annotations.iter().all(is_held_out);
    let given =
        |annotation: &Annotation| annotation.split.filter(|_| has_training && is_held_out(annotation));
    let held_out = HeldOut(Split::ALL.map(|split| annotations.iter().all(|each| given(each) != Some(split))));
    let mut dealt =
        held_out.deal(annotations.iter().filter(|each| given(each).is_none()).count()).into_iter();
    let file = |annotation: Annotation| match given(&annotation) {
        Some(split) => ImageFile::given(annotation.image, 0, split),
        None => ImageFile::dealt(annotation.image, 0, dealt.next().expect("each was dealt")),
    };
    let mut files = Vec::from_iter(annotations.into_iter().map(file));
    // A thumbnail does not show small objects, so two pictures of one scene would pass for copies.
    let may_be_copies = |one: usize, other: usize| resolved[one].has_the_boxes_of(&resolved[other]);
    image_set::survey(root, &mut files, &|count| held_out.deal(count), &may_be_copies, &|_, _| (), record)?;
    Ok(files)
}
