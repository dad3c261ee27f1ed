//! The contract of a set of labelled images.

use super::labels::LabelSpace;
use crate::geometry::FrameShape;
use crate::rng::KeyedRng;

/// A part of a data set. No image is in two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// For learning. Only these are augmented.
    Train,
    /// For choosing weights and settings.
    Validation,
    /// For the published score.
    Test,
}

/// Labelled images of one size, which stay in host memory until a batch needs them.
pub trait Dataset: Send + Sync {
    /// The size of every scene.
    fn shape(&self) -> FrameShape;

    /// What is asked about each.
    fn question(&self) -> LabelSpace;

    /// The number of examples.
    fn count(&self, split: Split) -> usize;

    /// Paints an example on `pixels`, which are 0, and returns symbols that spell its answer.
    fn paint(&self, split: Split, index: usize, rng: &mut KeyedRng, pixels: &mut [f32]) -> Vec<usize>;
}
