//! The contract of a network that can learn to track.

use anyhow::Result;
use burn::prelude::*;
use foveate_env::geometry::RotatedBox;
use foveate_env::rng::KeyedRng;

use super::episode_buffer::EpisodeBuffer;
use super::loader::{Batch, ClipLoader};
use super::track::Track;

pub(crate) trait TrackingModel: Module + 'static {
    /// All that one loss depends on, beside the weights.
    type Batch;

    fn log_start(&self);

    /// The multiply-adds for one object in one frame.
    fn multiply_adds(&self) -> usize;

    fn collect(&self, context: TrackingContext) -> Result<Self::Batch>;

    fn loss(&self, loader: &ClipLoader, batch: Self::Batch) -> Tensor<1>;

    /// A track for each object of each episode. With `rng`, gazes are sampled.
    fn play(&self, loader: &ClipLoader, batch: &Batch, rng: Option<&mut KeyedRng>) -> Vec<Vec<Track>>;

    /// Starts `count` tracks that share their frames.
    fn step_fn(self, count: usize, device: &Device) -> StepFn;
}

/// What a batch is collected from.
pub(crate) struct TrackingContext<'a> {
    pub(super) loader: &'a ClipLoader,
    pub(super) seed: u64,
    pub(super) examples: &'a [u64],
    pub(super) rng: &'a mut KeyedRng,
    pub(super) buffer: &'a mut EpisodeBuffer,
}

/// Takes the next frame, `[1, C, H, W]`, and the gaze of each track.
pub(crate) type StepFn = Box<dyn FnMut(Tensor<4>, &[RotatedBox]) -> Vec<StepOutput> + Send + Sync>;

/// What one track made of one frame.
pub(crate) struct StepOutput {
    pub(crate) bbox: RotatedBox,
    pub(crate) next_gaze: RotatedBox,
    /// Empty, unless the network classifies objects.
    pub(crate) class_probs: Vec<f32>,
}
