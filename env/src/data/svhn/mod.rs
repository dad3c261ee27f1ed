//! Multi-digit Street View House Numbers (Netzer et al. 2011).
//!
//! The preprocessing is that of Goodfellow et al. 2013, in greyscale as in Ba et al. 2014: the box
//! around all digits is enlarged by 30%, resized to 64×64, and cropped to 54×54.

mod annotations;

use std::path::Path;

use image::imageops::{FilterType, crop_imm, resize};
use rand::RngExt;

use super::augment::{Affine, Augment};
use super::dataset::{Dataset, Sample, Split};
use super::image_set::decode_all;
use super::labels::{END, LabelSpace, MAX_DIGITS};
use super::picture::Picture;
use crate::error::DataError;
use crate::geometry::{FrameShape, Point};
use crate::rng::KeyedRng;

/// The shape of a sample.
pub const SHAPE: FrameShape = FrameShape { channels: 1, height: 54, width: 54 };
/// The side of the stored image that a sample is cropped from.
const RESIZED_SIDE: usize = 64;
const RESIZED_BYTES: usize = RESIZED_SIDE * RESIZED_SIDE;
/// Added on each side of the digits' box, as a fraction of its size.
const MARGIN: f64 = 0.15;
/// The standard deviation of a sample.
const TARGET_STD: f32 = 0.5;
/// Keeps a flat image from being divided by 0. In squared grey levels.
const VARIANCE_EPSILON: f32 = 1.0;

/// SVHN in memory. Each sample is standardised to a mean of 0 and a standard deviation of ½.
pub struct Svhn {
    /// The validation images come first.
    train: Subset,
    test: Subset,
    num_validation: usize,
    augment: Augment,
}

impl Svhn {
    /// Reads `folder/train` and `folder/test`, and for more training data `folder/extra` if `extra` is set.
    ///
    /// The first `num_validation` images of `train` are held out, but at most a fifth of them.
    pub fn load(
        folder: &Path,
        extra: bool,
        num_validation: usize,
        augment: Augment,
    ) -> Result<Self, DataError> {
        let train_folder = folder.join("train");
        let mut train = Subset::default();
        train.append_folder(&train_folder)?;
        let num_validation = num_validation.min(train.labels.len() / 5);
        if num_validation == 0 {
            return Err(DataError::new(&train_folder, "it needs five numbers, so that one can validate"));
        }
        let mut test = Subset::default();
        test.append_folder(&folder.join("test"))?;
        if extra {
            train.append_folder(&folder.join("extra"))?;
        }
        Ok(Self { train, test, num_validation, augment })
    }

    /// Writes a sample's image to `pixels`, and returns its label.
    pub(crate) fn write_sample(
        &self,
        split: Split,
        index: usize,
        rng: &mut KeyedRng,
        pixels: &mut [f32],
    ) -> Vec<usize> {
        let (subset, index) = match split {
            Split::Train => (&self.train, self.num_validation + index),
            Split::Validation => (&self.train, index),
            Split::Test => (&self.test, index),
        };
        let augment = self.augment.for_split(split);
        // Numbers are light on dark about as often as dark on light.
        let is_inverted = augment.distort > 0.0 && rng.random();
        let image = &subset.images[index * RESIZED_BYTES..];
        crop_and_standardise(image, Affine::random(augment, rng), is_inverted, pixels);
        subset.labels[index].clone()
    }
}

impl Dataset for Svhn {
    fn shape(&self) -> FrameShape {
        SHAPE
    }

    fn labels(&self) -> LabelSpace {
        LabelSpace::Number
    }

    fn len(&self, split: Split) -> usize {
        match split {
            Split::Train => self.train.labels.len() - self.num_validation,
            Split::Validation => self.num_validation,
            Split::Test => self.test.labels.len(),
        }
    }

    fn get(&self, split: Split, index: usize, rng: &mut KeyedRng) -> Result<Sample, DataError> {
        let mut pixels = vec![0.0; SHAPE.values()];
        let label = self.write_sample(split, index, rng, &mut pixels);
        Ok(Sample::new(pixels, label))
    }
}

#[derive(Default)]
struct Subset {
    /// `[N, 64, 64]`.
    images: Vec<u8>,
    labels: Vec<Vec<usize>>,
}

impl Subset {
    fn append_folder(&mut self, folder: &Path) -> Result<(), DataError> {
        let annotations = annotations::read(folder)?;
        let images = decode_all(folder, &annotations, RESIZED_BYTES, |annotation| {
            let path = folder.join(&annotation.file);
            let image = resized_crop(&Picture::open(&path)?, annotation.bounds);
            image.ok_or_else(|| DataError::new(&path, "its boxes lie outside it"))
        })?;
        self.images.extend(images);
        for annotation in annotations {
            let mut label = annotation.digits;
            if label.len() < MAX_DIGITS {
                label.push(END);
            }
            self.labels.push(label);
        }
        Ok(())
    }
}

/// Prepares an image like a test sample, as `[1, 54, 54]`.
///
/// The image should show one number, with a margin of 15% on each side.
pub fn preprocess(picture: &Picture) -> Vec<f32> {
    let [width, height] = picture.size().map(|side| side as f64);
    let image = resized_crop(picture, [0.0, 0.0, width, height]).expect("a picture has a pixel");
    let mut pixels = vec![0.0; SHAPE.values()];
    crop_and_standardise(&image, Affine::IDENTITY, false, &mut pixels);
    pixels
}

/// Converts a gaze location in `[-1, 1]²` on the [preprocessed](preprocess) image to `picture`'s pixels.
pub fn locate(picture: &Picture, gaze: [f32; 2]) -> Point {
    [0, 1].map(|axis| {
        let before_crop = gaze[axis] * SHAPE.width as f32 / RESIZED_SIDE as f32;
        (1.0 + before_crop) * picture.size()[axis] as f32 / 2.0
    })
}

/// The box `[left, top, right, bottom]` with its margin, as `[64, 64]`. `None` if it misses the image.
fn resized_crop(picture: &Picture, [left, top, right, bottom]: [f64; 4]) -> Option<Vec<u8>> {
    let with_margin = |start: f64, end: f64, limit: usize| {
        let margin = MARGIN * (end - start);
        [start - margin, end + margin].map(|edge| edge.round().clamp(0.0, limit as f64) as u32)
    };
    let [width, height] = picture.size();
    let [left, right] = with_margin(left, right, width);
    let [top, bottom] = with_margin(top, bottom, height);
    if left == right || top == bottom {
        return None;
    }
    let crop = crop_imm(&picture.0.to_luma8(), left, top, right - left, bottom - top).to_image();
    Some(resize(&crop, RESIZED_SIDE as u32, RESIZED_SIDE as u32, FilterType::Triangle).into_raw())
}

/// From a `[64, 64]` image to the `[54, 54]` `pixels`. The identity gives the centre crop.
fn crop_and_standardise(image: &[u8], transform: Affine, is_inverted: bool, pixels: &mut [f32]) {
    transform.warp(image, RESIZED_SIDE, SHAPE.width, |pixel, value| pixels[pixel] = value);
    let count = pixels.len() as f32;
    let mean = pixels.iter().sum::<f32>() / count;
    let variance = pixels.iter().map(|pixel| (pixel - mean).powi(2)).sum::<f32>() / count;
    let sign = if is_inverted { -1.0 } else { 1.0 };
    let scale = sign * TARGET_STD / (variance + VARIANCE_EPSILON).sqrt();
    for pixel in pixels {
        *pixel = (*pixel - mean) * scale;
    }
}
