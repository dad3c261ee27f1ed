//! Street View House Numbers (Netzer et al. 2011), prepared as in Ba et al. 2014.

mod annotations;

use std::path::Path;

use image::imageops::{FilterType, crop_imm, resize};
use rand::RngExt;

use super::augment::{Augment, Warp};
use super::dataset::{Dataset, Split};
use super::labels::{END, LabelSpace, MAX_DIGITS};
use super::picture::{Picture, decode_all};
use crate::error::{DataError, fault};
use crate::geometry::{FrameShape, Point};
use crate::rng::KeyedRng;
use annotations::Number;

/// The side of a number's stored square.
const STORED: usize = 64;
/// The size of a scene, which is a crop of that square.
pub const SHAPE: FrameShape = FrameShape { channels: 1, height: 54, width: 54 };

#[derive(Default)]
struct Numbers {
    squares: Vec<u8>,
    symbols: Vec<Vec<usize>>,
}

/// House numbers as grey scenes with a mean of 0 and a deviation of ½.
pub struct Svhn {
    train: Numbers,
    test: Numbers,
    validation: usize,
    augment: Augment,
}

impl Svhn {
    /// Reads `folder/train` and `folder/test`, and `folder/extra` too if `extra` is set.
    ///
    /// The first `validation` training numbers are held out, but at most a fifth of them.
    pub fn load(folder: &Path, extra: bool, validation: usize, augment: Augment) -> Result<Self, DataError> {
        let (mut train, mut test) = (Numbers::default(), Numbers::default());
        train.read(&folder.join("train"))?;
        let validation = validation.min(train.symbols.len() / 5);
        if validation == 0 {
            return Err(fault(&folder.join("train"), "it needs five numbers, so that one can validate"));
        }
        test.read(&folder.join("test"))?;
        if extra {
            train.read(&folder.join("extra"))?;
        }
        Ok(Self { train, test, validation, augment })
    }
}

impl Numbers {
    fn read(&mut self, folder: &Path) -> Result<(), DataError> {
        let numbers = annotations::read(folder)?;
        let decode = |number: &Number| {
            let path = folder.join(&number.file);
            square(&Picture::open(&path)?, number.bounds)
                .ok_or_else(|| fault(&path, "its boxes lie outside it"))
        };
        self.squares.append(&mut decode_all(folder, &numbers, STORED * STORED, decode)?);
        let spell = |number: Number| number.digits.into_iter().chain([END]).take(MAX_DIGITS).collect();
        self.symbols.extend(numbers.into_iter().map(spell));
        Ok(())
    }
}

/// The part of `picture` within `[left, top, right, bottom]` grown by 30%, stretched to a square.
fn square(picture: &Picture, bounds: [f64; 4]) -> Option<Vec<u8>> {
    let [(left, width), (top, height)] = [0, 1].map(|axis| {
        let (low, high, size) = (bounds[axis], bounds[axis + 2], picture.size()[axis] as f64);
        let [low, high] = [low - 0.15 * (high - low), high + 0.15 * (high - low)]
            .map(|at| at.round().clamp(0.0, size) as u32);
        (low, high - low)
    });
    let crop = crop_imm(&picture.0.to_luma8(), left, top, width, height).to_image();
    (width > 0 && height > 0)
        .then(|| resize(&crop, STORED as u32, STORED as u32, FilterType::Triangle).into_raw())
}

fn paint(square: &[u8], warp: Warp, sign: f32, pixels: &mut [f32]) {
    warp.apply(square, STORED, SHAPE.width, |at, value| pixels[at] = value);
    let mean = pixels.iter().sum::<f32>() / pixels.len() as f32;
    let variance = pixels.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / pixels.len() as f32;
    let scale = sign * 0.5 / (variance + 1.0).sqrt();
    pixels.iter_mut().for_each(|value| *value = (*value - mean) * scale);
}

/// The scene of a picture that is cut to a number, with a margin of 15% on each side.
pub fn scene(picture: &Picture) -> Vec<f32> {
    let ([width, height], mut pixels) = (picture.size(), vec![0.0; SHAPE.values()]);
    let whole = square(picture, [0.0, 0.0, width as f64, height as f64]).expect("a picture has a pixel");
    paint(&whole, Warp::NONE, 1.0, &mut pixels);
    pixels
}

/// The pixel of `picture` that a gaze at its [`scene`] points to.
pub fn locate(picture: &Picture, gaze: [f32; 2]) -> Point {
    [0, 1].map(|axis| {
        (1.0 + gaze[axis] * SHAPE.width as f32 / STORED as f32) * picture.size()[axis] as f32 / 2.0
    })
}

impl Dataset for Svhn {
    fn shape(&self) -> FrameShape {
        SHAPE
    }

    fn question(&self) -> LabelSpace {
        LabelSpace::Number
    }

    fn count(&self, split: Split) -> usize {
        match split {
            Split::Train => self.train.symbols.len() - self.validation,
            Split::Validation => self.validation,
            Split::Test => self.test.symbols.len(),
        }
    }

    fn paint(&self, split: Split, index: usize, rng: &mut KeyedRng, pixels: &mut [f32]) -> Vec<usize> {
        let (numbers, index, augment) = match split {
            Split::Train => (&self.train, self.validation + index, self.augment),
            Split::Validation => (&self.train, index, Augment::default()),
            Split::Test => (&self.test, index, Augment::default()),
        };
        // Numbers are light on dark about as often as dark on light.
        let sign = if augment.distort > 0.0 && rng.random() { -1.0 } else { 1.0 };
        paint(&numbers.squares[index * STORED * STORED..], Warp::random(augment, rng), sign, pixels);
        numbers.symbols[index].clone()
    }
}
