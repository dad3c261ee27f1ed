//! A data set with a folder of images for each class, like torchvision's `ImageFolder`.

mod photos;
mod scan;
#[cfg(test)]
mod tests;

use std::path::Path;

pub use photos::PhotoFolder;

use super::augment::{Affine, Augment};
use super::dataset::{Dataset, Sample, Split};
use super::image_set;
use super::labels::LabelSpace;
use super::picture::Picture;
use super::record::DataRecord;
use crate::error::DataError;
use crate::geometry::FrameShape;
use crate::rng::KeyedRng;

/// The images of a folder, letterboxed to squares and held in memory. Samples have values from −1 to 1.
pub struct ImageFolder {
    shape: FrameShape,
    classes: Vec<String>,
    augment: Augment,
    /// `[N, C, H, W]`.
    images: Vec<u8>,
    /// Their paths within the folder.
    names: Vec<String>,
    /// The `(image index, class)` pairs of each [`Split`].
    splits: [Vec<(usize, usize)>; 3],
}

impl ImageFolder {
    /// Reads `folder/CLASS/*`, or `folder/{train,val,test}/CLASS/*`, into squares of `shape`.
    ///
    /// A split without a folder is held out from each training class: a fifth for the test, then a
    /// tenth of the rest for validation. Skipped files are named in warnings.
    /// The files are read as the run of `record` read them, even if they have changed. A new record is filled in.
    pub fn load(
        folder: &Path,
        shape: FrameShape,
        augment: Augment,
        record: &mut DataRecord,
    ) -> Result<Self, DataError> {
        let mut index = scan::index(folder, 2, record)?;
        let letterbox = |picture: Picture| picture.fit(shape, Picture::GREY);
        let deal = |count| index.held_out.deal(count);
        let images = image_set::load(folder, &mut index.files, &deal, record, shape.values(), letterbox)?;

        let with_class = |file: usize| (file, index.files[file].class);
        let splits = index.splits(folder)?.map(|split| split.into_iter().map(with_class).collect());
        let names = index.files.iter().map(|file| image_set::relative_name(folder, &file.path)).collect();
        Ok(Self { shape, classes: index.classes, augment, images, names, splits })
    }

    /// Writes a sample's image to `pixels`, and returns its label.
    pub(crate) fn write_sample(
        &self,
        split: Split,
        index: usize,
        rng: &mut KeyedRng,
        pixels: &mut [f32],
    ) -> Vec<usize> {
        let (image_index, class) = self.splits[split as usize][index];
        let image = &self.images[image_index * self.shape.values()..];
        let side = self.shape.width;
        let transform = Affine::random(split.augmentation(self.augment), rng);
        for (output, source) in pixels.chunks_mut(side * side).zip(image.chunks(side * side)) {
            transform.warp(source, side, side, |pixel, value| output[pixel] = centred(value));
        }
        vec![class]
    }
}

impl Dataset for ImageFolder {
    fn shape(&self) -> FrameShape {
        self.shape
    }

    fn labels(&self) -> LabelSpace {
        LabelSpace::Class(self.classes.clone())
    }

    fn len(&self, split: Split) -> usize {
        self.splits[split as usize].len()
    }

    fn get(&self, split: Split, index: usize, rng: &mut KeyedRng) -> Result<Sample, DataError> {
        let mut pixels = vec![0.0; self.shape.values()];
        let label = self.write_sample(split, index, rng, &mut pixels);
        Ok(Sample::new(pixels, label))
    }

    fn name(&self, split: Split, index: usize) -> Option<String> {
        let (image_index, _) = self.splits[split as usize][index];
        Some(self.names[image_index].clone())
    }
}

/// Normalises a value from `[0, 255]` to `[-1, 1]`. Grey becomes about 0, like a glimpse's zero padding.
pub fn centred(byte: f32) -> f32 {
    byte / 127.5 - 1.0
}
