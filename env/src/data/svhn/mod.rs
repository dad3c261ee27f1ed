//! Multi-digit Street View House Numbers (Netzer et al. 2011).
//!
//! The preprocessing is that of Goodfellow et al. 2013, in greyscale as in Ba et al. 2014: the box
//! around all digits is enlarged by 30%, resized to 64×64, and cropped to 54×54.

mod annotations;
mod font;
mod generator;
mod lettering;

use std::path::Path;

use image::GrayImage;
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
/// The greatest contrast of a photograph that lies over a training image, as a share of its own.
const MAX_OVERLAY: f32 = 0.6;
/// Keeps a flat image from being divided by 0. In squared grey levels.
const VARIANCE_EPSILON: f32 = 1.0;

/// SVHN in memory. Each sample is standardised to a mean of 0 and a standard deviation of ½.
pub struct Svhn {
    /// The validation images come first.
    train: Subset,
    test: Subset,
    num_validation: usize,
    augment: Augment,
    generated: f64,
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
        Ok(Self { train, test, num_validation, augment, generated: 0.0 })
    }

    /// A training sample is then, with the probability `share`, a generated number of the real one's length.
    /// Either kind gets a faint overlay of another photograph, so that they differ less.
    ///
    /// # Panics
    /// Unless `share` is from 0 to 1.
    pub fn with_generated(self, share: f64) -> Self {
        assert!((0.0..=1.0).contains(&share));
        Self { generated: share, ..self }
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
        let augment = split.augmentation(self.augment);
        let has_generated = split == Split::Train && self.generated > 0.0;
        // Numbers are light on dark about as often as dark on light.
        let is_inverted = (augment.distort > 0.0 || has_generated) && rng.random();
        let transform = Affine::random(augment, rng);
        let mut label = subset.labels[index].clone();
        let mut image = subset.image(index).to_vec();
        if has_generated {
            if rng.random_bool(self.generated) {
                let length = label.iter().filter(|&&symbol| symbol != END).count();
                // The first digit stays, since it is far from uniform: never 0, and often 1.
                label[1..length].fill_with(|| rng.random_range(0..10));
                image = resized(&generator::photograph(&label[..length], MARGIN as f32, rng));
            }
            let other = subset.image(rng.random_range(self.num_validation..subset.labels.len()));
            overlay(&mut image, other, MAX_OVERLAY * rng.random_range(-1.0..1.0));
        }
        crop_and_standardise(&image, transform, is_inverted, pixels);
        label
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
    fn image(&self, index: usize) -> &[u8] {
        &self.images[index * RESIZED_BYTES..][..RESIZED_BYTES]
    }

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
    Some(resized(&crop_imm(&picture.0.to_luma8(), left, top, right - left, bottom - top).to_image()))
}

fn resized(image: &GrayImage) -> Vec<u8> {
    resize(image, RESIZED_SIDE as u32, RESIZED_SIDE as u32, FilterType::Triangle).into_raw()
}

/// Adds `other` with `weight` times the contrast of `image`. It is transposed, so that its digits are mere stains.
fn overlay(image: &mut [u8], other: &[u8], weight: f32) {
    let [[_, std], [other_mean, other_std]] = [&*image, other].map(mean_and_std);
    for (at, pixel) in image.iter_mut().enumerate() {
        let stain = f32::from(other[at % RESIZED_SIDE * RESIZED_SIDE + at / RESIZED_SIDE]) - other_mean;
        *pixel = (f32::from(*pixel) + stain * (weight * std / other_std) + 0.5) as u8;
    }
}

fn mean_and_std<T: Copy + Into<f32>>(pixels: &[T]) -> [f32; 2] {
    let count = pixels.len() as f32;
    let mean = pixels.iter().map(|&pixel| pixel.into()).sum::<f32>() / count;
    let variance = pixels.iter().map(|&pixel| (pixel.into() - mean).powi(2)).sum::<f32>() / count;
    [mean, (variance + VARIANCE_EPSILON).sqrt()]
}

/// From a `[64, 64]` image to the `[54, 54]` `pixels`. The identity gives the centre crop.
fn crop_and_standardise(image: &[u8], transform: Affine, is_inverted: bool, pixels: &mut [f32]) {
    transform.warp(image, RESIZED_SIDE, SHAPE.width, |pixel, value| pixels[pixel] = value);
    let [mean, std] = mean_and_std(pixels);
    let sign = if is_inverted { -1.0 } else { 1.0 };
    let scale = sign * TARGET_STD / std;
    for pixel in pixels {
        *pixel = (*pixel - mean) * scale;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{Purpose, keyed_rng};

    /// Flat images: the first validates and is a 3, and the second trains and is 75.
    fn flat_set() -> Svhn {
        let subset =
            || Subset { images: vec![90; 2 * RESIZED_BYTES], labels: vec![vec![3, END], vec![7, 5, END]] };
        Svhn {
            train: subset(),
            test: subset(),
            num_validation: 1,
            augment: Augment::default(),
            generated: 0.0,
        }
    }

    #[test]
    fn only_training_numbers_are_generated_and_they_keep_their_length_and_first_digit() {
        let set = flat_set().with_generated(0.7);
        let samples = |split| (0..300).map(move |seed| (split, seed));
        let get = |(split, seed)| set.get(split, 0, &mut keyed_rng(seed, Purpose::Test, 0)).unwrap();
        let is_drawn = |sample: &Sample| mean_and_std(&sample.pixels)[1] > 1.05;
        for split in [Split::Validation, Split::Test] {
            assert!(samples(split).map(get).all(|sample| !is_drawn(&sample) && sample.label == [3, END]));
        }
        let (drawn, real): (Vec<_>, Vec<_>) = samples(Split::Train).map(get).partition(is_drawn);
        assert!((185..235).contains(&drawn.len()) && real.iter().all(|sample| sample.label == [7, 5, END]));
        for digit in 0..10 {
            assert!(drawn.iter().any(|sample| sample.label == [7, digit, END]));
        }
        assert!(drawn.iter().all(|sample| matches!(sample.label[..], [7, 0..10, END])));
    }

    #[test]
    fn an_overlay_is_transposed_and_scaled_to_the_contrast_of_its_image() {
        // Both have a left half that is darker than the right, with standard deviations of 20 and 100.
        let halves = |levels: [u8; 2]| Vec::from_iter((0..RESIZED_BYTES).map(|at| levels[at % 64 / 32]));
        let mut image = halves([80, 120]);
        overlay(&mut image, &halves([0, 200]), 0.5);
        assert_eq!([0, 63, 63 * 64, 64 * 64 - 1].map(|corner| image[corner]), [70, 110, 90, 130]);
    }
}
