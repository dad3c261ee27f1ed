//! Centred, translated and cluttered MNIST (Mnih et al. 2014), and its two-digit tasks (Ba et al. 2014).

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::augment::{Affine, Augment};
use super::collage::{Collage, Patch};
use super::dataset::{Dataset, Sample, Split};
use super::labels::LabelSpace;
use super::mnist::Mnist;
use crate::error::DataError;
use crate::geometry::{BYTE_SCALE, FrameShape};
use crate::rng::KeyedRng;

/// The side of a clutter patch, in pixels.
const CLUTTER_SIDE: usize = 8;

/// `[x, y]` of a top left corner on the canvas. It is negative where an image sticks out.
type Corner = [i32; 2];

/// The number of digits in an image, and its label.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DigitTask {
    /// Classify one digit.
    #[default]
    Single,
    /// Classify two digits, in any order.
    Pair,
    /// Add two digits.
    Sum,
}

impl DigitTask {
    /// The labels of this task.
    pub fn labels(self) -> LabelSpace {
        match self {
            Self::Single => LabelSpace::digit(),
            Self::Pair => LabelSpace::Pair,
            Self::Sum => LabelSpace::Sum,
        }
    }
}

/// How digits are composed on a canvas.
#[derive(Clone, Copy, Debug)]
pub struct DigitConfig {
    /// The side of the canvas, in pixels. Digits are placed on it uniformly at random.
    pub canvas: usize,
    /// The number of 8×8 patches of random digits that are added at random positions.
    pub clutter: usize,
    /// One digit, or two that do not overlap.
    pub puzzle: DigitTask,
    /// The augmentation of training digits. A shift lets them stick out over the edges of the canvas.
    pub augment: Augment,
}

impl DigitConfig {
    /// One whole digit on a canvas of this side, without clutter or augmentation.
    pub fn new(canvas: usize) -> Self {
        Self { canvas, clutter: 0, puzzle: DigitTask::Single, augment: Augment::default() }
    }
}

/// Images that are composed anew for each sample, from digits of the sample's split. Values are from 0 to 1.
pub struct DigitScenes {
    mnist: Mnist,
    config: DigitConfig,
    num_validation: usize,
}

impl DigitScenes {
    /// Holds out the last `num_validation` training digits.
    ///
    /// # Panics
    /// If that leaves none, or the canvas is narrower than one digit, or than three for a two-digit task.
    pub fn new(mnist: Mnist, config: DigitConfig, num_validation: usize) -> Self {
        // With three widths, a second digit fits wherever the first lies.
        let min_widths = if config.puzzle == DigitTask::Single { 1 } else { 3 };
        assert!(config.canvas >= min_widths * mnist.train.side);
        assert!(num_validation < mnist.train.labels.len());
        Self { mnist, config, num_validation }
    }

    /// Writes a sample's image to `pixels`, and returns its label.
    pub(crate) fn write_sample(
        &self,
        split: Split,
        index: usize,
        rng: &mut KeyedRng,
        pixels: &mut [f32],
    ) -> Vec<usize> {
        let sample = self.compose(split, index, rng);
        for (pixel, byte) in pixels.iter_mut().zip(sample.pixels) {
            *pixel = f32::from(byte) * BYTE_SCALE;
        }
        sample.label
    }

    fn compose(&self, split: Split, index: usize, rng: &mut KeyedRng) -> Sample<u8> {
        let (images, _) = self.mnist.split(split, self.num_validation);
        let (patches, label) = self.patches(split, index, rng);
        let mut pixels = vec![0; self.shape().values()];
        patches.iter().for_each(|patch| patch.paste(images.image(patch.source), &mut pixels));
        Sample::new(pixels, label)
    }

    /// The digits and then the clutter, and the label.
    fn patches(&self, split: Split, index: usize, rng: &mut KeyedRng) -> (Vec<Patch>, Vec<usize>) {
        let (images, indices) = self.mnist.split(split, self.num_validation);
        let augment = split.augmentation(self.config.augment);
        let side = images.side;

        let corner = self.random_corner(side, augment.shift, rng);
        let mut patches = vec![Patch::whole(indices.start + index, side, corner)];
        if self.config.puzzle != DigitTask::Single {
            let second_corner = self.random_corner_clear_of(corner, side, augment.shift, rng);
            patches.push(Patch::whole(rng.random_range(indices.clone()), side, second_corner));
        }
        let label = patches.iter().map(|digit| images.labels[digit.source].into()).collect();
        if augment.distort > 0.0 {
            for digit in &mut patches {
                digit.warp = Affine::random(Augment { shift: 0, ..augment }, rng).0;
            }
        }
        for _ in 0..self.config.clutter {
            let crop = [(); 2].map(|()| rng.random_range(0..=side - CLUTTER_SIDE));
            let source = rng.random_range(indices.clone());
            let corner = self.random_corner(CLUTTER_SIDE, 0, rng);
            patches.push(Patch { crop, ..Patch::whole(source, CLUTTER_SIDE, corner) });
        }
        (patches, label)
    }

    /// A position for a square of `side`, which may stick out by `overhang`.
    fn random_corner(&self, side: usize, overhang: usize, rng: &mut KeyedRng) -> Corner {
        let min = -(overhang as i32);
        let max = (self.config.canvas - side + overhang) as i32;
        [rng.random_range(min..=max), rng.random_range(min..=max)]
    }

    /// A position for a square that does not overlap the one at `other`, by rejection sampling.
    fn random_corner_clear_of(
        &self,
        other: Corner,
        side: usize,
        overhang: usize,
        rng: &mut KeyedRng,
    ) -> Corner {
        loop {
            let corner = self.random_corner(side, overhang, rng);
            if (0..2).any(|axis| corner[axis].abs_diff(other[axis]) as usize >= side) {
                return corner;
            }
        }
    }
}

impl Dataset for DigitScenes {
    fn shape(&self) -> FrameShape {
        FrameShape { channels: 1, height: self.config.canvas, width: self.config.canvas }
    }

    fn labels(&self) -> LabelSpace {
        self.config.puzzle.labels()
    }

    fn len(&self, split: Split) -> usize {
        let (_, indices) = self.mnist.split(split, self.num_validation);
        indices.len()
    }

    fn get(&self, split: Split, index: usize, rng: &mut KeyedRng) -> Result<Sample, DataError> {
        let mut pixels = vec![0.0; self.shape().values()];
        let label = self.write_sample(split, index, rng, &mut pixels);
        Ok(Sample::new(pixels, label))
    }

    fn get_bytes(&self, split: Split, index: usize, rng: &mut KeyedRng) -> Option<Sample<u8>> {
        Some(self.compose(split, index, rng))
    }

    fn collage(&self) -> Option<&dyn Collage> {
        Some(self)
    }
}

impl Collage for DigitScenes {
    fn sources(&self) -> (usize, &[u8]) {
        (self.mnist.train.side, &self.mnist.train.pixels)
    }

    fn arrange(&self, index: usize, rng: &mut KeyedRng) -> (Vec<Patch>, Vec<usize>) {
        self.patches(Split::Train, index, rng)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::mnist::Images;
    use crate::rng::{Purpose, keyed_rng};

    /// From flat 10×10 digits whose bytes are their label: 1 in training, 2 in validation, 3 in the test.
    fn samples(config: DigitConfig, split: Split) -> impl Iterator<Item = Sample> {
        let flat = |labels: &[u8]| Images {
            side: 10,
            pixels: labels.iter().flat_map(|&label| [label; 100]).collect(),
            labels: labels.to_vec(),
        };
        let dataset = DigitScenes::new(Mnist { train: flat(&[1, 2]), test: flat(&[3]) }, config, 1);
        (0..200).map(move |i| dataset.get(split, 0, &mut keyed_rng(0, Purpose::Test, i)).unwrap())
    }

    fn to_bytes(pixels: &[f32]) -> Vec<usize> {
        pixels.iter().map(|value| (value * 255.0).round() as usize).collect()
    }

    #[test]
    fn a_sample_holds_the_whole_digit_and_all_its_clutter_from_its_own_split() {
        let config = DigitConfig { clutter: 3, ..DigitConfig::new(13) };
        for (split, label) in [(Split::Train, 1), (Split::Validation, 2), (Split::Test, 3)] {
            let mut ever_covered = [false; 13 * 13];
            for sample in samples(config, split) {
                let bytes = to_bytes(&sample.pixels);
                assert_eq!(bytes.iter().sum::<usize>(), label * (100 + 3 * 64));
                assert_eq!(sample.label, [label]);
                for (covered, byte) in ever_covered.iter_mut().zip(bytes) {
                    *covered |= byte > 0;
                }
            }
            assert!(!ever_covered.contains(&false));
        }
    }

    #[test]
    fn two_digits_never_overlap_and_test_samples_are_not_augmented() {
        let config = DigitConfig {
            puzzle: DigitTask::Sum,
            augment: Augment { shift: 5, distort: 1.0 },
            ..DigitConfig::new(30)
        };
        for sample in samples(config, Split::Test) {
            let digit_pixels = to_bytes(&sample.pixels).into_iter().filter(|&byte| byte == 3).count();
            assert_eq!(digit_pixels, 200);
            assert_eq!(sample.label, [3, 3]);
        }
    }
}
