//! A batch of episodes, ready to be played on the device.

use burn::prelude::*;

use crate::tensors::{Change, Tensors};

/// Where an agent looks. The last axis holds x and y.
#[derive(Clone, Debug)]
pub enum LocationSource<const D: usize = 2> {
    /// At its policy's mean plus this noise.
    Policy(Tensor<D>),
    /// At these gazes, whatever it would choose.
    Given(Tensor<D>),
}

impl<const D: usize> LocationSource<D> {
    /// The noise, or the gazes.
    pub fn values(&self) -> Tensor<D> {
        let (Self::Policy(values) | Self::Given(values)) = self;
        values.clone()
    }

    /// Whether the agent chooses.
    pub fn is_policy(&self) -> bool {
        matches!(self, Self::Policy(_))
    }
}

impl<const D: usize> Tensors for LocationSource<D> {
    fn replace_each(&mut self, change: &mut Change) {
        let (Self::Policy(values) | Self::Given(values)) = self;
        values.replace_each(change);
    }
}

/// Episodes of any lengths. Each of their `N` steps is a *row*; the rows of an episode are consecutive.
#[derive(Clone, Debug)]
pub struct EpisodeBatch {
    /// `[count, C, H, W]`.
    pub images: Tensor<4>,
    /// The image that each row sees.
    pub image_indices: Vec<u32>,
    /// The number of rows of each episode, at least 1.
    pub lengths: Vec<usize>,
    /// The gaze of each episode's first row: `[B, 2]`.
    pub first_gaze: Tensor<2>,
    /// The gaze that follows each row: `[N, 2]`. It is clamped to `[-1, 1]²`.
    pub locations: LocationSource,
}

impl EpisodeBatch {
    /// The first row of each episode, and then the number of rows.
    pub fn starts(&self) -> Vec<usize> {
        let ends = self.lengths.iter().scan(0, |end, length| {
            *end += length;
            Some(*end)
        });
        std::iter::once(0).chain(ends).collect()
    }

    /// Kernels index by these numbers, so they are checked before any kernel runs.
    pub fn assert_consistent(&self) {
        let rows = self.image_indices.len();
        let images = self.images.dims()[0];
        assert!(rows > 0 && !self.lengths.contains(&0), "every episode needs a step");
        assert_eq!(self.lengths.iter().sum::<usize>(), rows, "one image index for each row");
        assert!(self.image_indices.iter().all(|&index| (index as usize) < images), "indices name the images");
        assert_eq!(self.first_gaze.dims(), [self.lengths.len(), 2], "one first gaze for each episode");
        assert_eq!(self.locations.values().dims(), [rows, 2], "one location for each row");
    }
}
