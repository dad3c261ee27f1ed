//! Megapixel MNIST (Katharopoulos and Fleuret 2019): five small digits and much noise in a large image.

use std::ops::Range;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::dataset::Split;
use super::labels::LabelSpace;
use super::mnist::{Images, Mnist};
use super::photo_set::PhotoSet;
use super::video::Frame;
use crate::error::DataError;
use crate::rng::{KeyedRng, keyed_rng};

const SIDE: usize = 1500;
/// The digits of the label's class. Two more are of other classes.
const ALIKE: usize = 3;
const DIGITS: usize = 5;
const NOISE_PATCHES: usize = 50;
/// The images of each [`Split`].
const IMAGES: [usize; 3] = [5000, 500, 1000];

/// The images are generated, and the same for every seed. Their label is the class of three of the digits.
pub struct MegapixelMnist {
    mnist: Mnist,
    /// For each [`Split`] and class, the digits that it may show.
    digits: [[Vec<usize>; 10]; 3],
}

impl MegapixelMnist {
    /// Holds out the last tenth of the training digits. It is `None` unless each split has all ten classes.
    pub fn new(mnist: Mnist) -> Option<Self> {
        let digits = Split::ALL.map(|split| {
            let (Images { labels, .. }, indices) = digits_of(&mnist, split);
            let of_class = |class| move |&digit: &usize| usize::from(labels[digit]) == class;
            std::array::from_fn(|class| indices.clone().filter(of_class(class)).collect())
        });
        let is_complete = !digits.as_flattened().iter().any(Vec::is_empty);
        is_complete.then_some(Self { mnist, digits })
    }
}

fn digits_of(mnist: &Mnist, split: Split) -> (&Images, Range<usize>) {
    mnist.split(split, mnist.train.labels.len().div_ceil(10))
}

/// The label of an image, and the stream that gives the rest of it.
fn draw_label(split: Split, index: usize) -> (usize, KeyedRng) {
    let mut rng = keyed_rng(0, split.purpose(), index as u64);
    (rng.random_range(0..10), rng)
}

/// Two bright lines, one pixel wide, each from one edge of the patch to the opposite one.
fn noise_patch(side: usize, rng: &mut KeyedRng) -> Vec<u8> {
    let mut patch = vec![0; side * side];
    for _ in 0..2 {
        let [start, end] = [(); 2].map(|()| rng.random_range(0.0..side as f32));
        let is_steep: bool = rng.random();
        for along in 0..side {
            let across = ((start + (end - start) * along as f32 / side as f32) as usize).min(side - 1);
            let pixel = if is_steep { along * side + across } else { across * side + along };
            patch[pixel] = rng.random_range(204..=255);
        }
    }
    patch
}

impl PhotoSet for MegapixelMnist {
    fn classes(&self) -> Vec<String> {
        LabelSpace::digit().classes()
    }

    fn labels(&self, split: Split) -> Vec<usize> {
        (0..IMAGES[split as usize]).map(|index| draw_label(split, index).0).collect()
    }

    fn image(&self, split: Split, index: usize) -> Result<Frame, DataError> {
        let (label, mut rng) = draw_label(split, index);
        let (images, _) = digits_of(&self.mnist, split);
        let side = images.side;
        let mut pixels = vec![[0; 3]; SIDE * SIDE];
        let mut corners: Vec<[usize; 2]> = Vec::new();
        for object in 0..DIGITS + NOISE_PATCHES {
            let patch = if object < DIGITS {
                let class = if object < ALIKE { label } else { (label + rng.random_range(1..10)) % 10 };
                let digit = self.digits[split as usize][class].choose(&mut rng).expect("it has each class");
                images.image(*digit).to_vec()
            } else {
                noise_patch(side, &mut rng)
            };
            let [left, top] = loop {
                let corner = [(); 2].map(|()| rng.random_range(0..=SIDE - side));
                let overlaps =
                    |other: &[usize; 2]| (0..2).all(|axis| corner[axis].abs_diff(other[axis]) < side);
                if !corners.iter().any(overlaps) {
                    break corner;
                }
            };
            corners.push([left, top]);
            for (pixel, &value) in patch.iter().enumerate() {
                pixels[(top + pixel / side) * SIDE + left + pixel % side] = [value; 3];
            }
        }
        Frame::from_rgb8(SIDE, SIDE, pixels.into_flattened())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Flat digits whose grey level is `first_level` plus their class.
    fn flat(count: usize, first_level: impl Fn(usize) -> u8) -> Images {
        let labels = Vec::from_iter((0..count).map(|digit| (digit % 10) as u8));
        let level = |(digit, label): (usize, &u8)| [first_level(digit) + label; 28 * 28];
        Images { side: 28, pixels: labels.iter().enumerate().flat_map(level).collect(), labels }
    }

    #[test]
    fn an_image_has_three_whole_digits_of_its_label_and_two_others_from_its_own_split() {
        let train = flat(100, |digit| if digit < 90 { 10 } else { 20 });
        let set = MegapixelMnist::new(Mnist { train, test: flat(10, |_| 30) }).unwrap();
        for (split, first_level) in Split::ALL.into_iter().zip([10, 20, 30]) {
            for (index, label) in set.labels(split).into_iter().enumerate().take(3) {
                let mut histogram = [0; 256];
                for value in &set.image(split, index).unwrap().to_planes()[..SIDE * SIDE] {
                    histogram[(255.0 * value).round() as usize] += 1;
                }
                assert_eq!(histogram[first_level + label], 3 * 28 * 28);
                assert_eq!(histogram[first_level..][..10].iter().sum::<usize>(), 5 * 28 * 28);
                let noise: usize = histogram[204..].iter().sum();
                assert!((50 * 50..=50 * 56).contains(&noise), "{noise}");
            }
        }
    }

    #[test]
    fn digits_that_lack_a_class_make_no_set() {
        assert!(MegapixelMnist::new(Mnist { train: flat(50, |_| 0), test: flat(10, |_| 0) }).is_none());
    }
}
