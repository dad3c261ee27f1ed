//! What the runner asks of an experiment.

use std::sync::Arc;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::geometry::{FrameShape, Point, RotatedBox};
use foveate_models::nn::state_dict::StateDict;
use foveate_models::sensor::Retina;

use super::evaluation::Evaluation;

/// Something that learns. Logging, checkpoints, signals and reports belong to the runner.
pub(crate) trait Experiment {
    fn budget(&self) -> Budget;

    /// Logs which code will compute the updates.
    fn log_path(&self);

    /// Makes update number `update`, counted from 0, and leaves its loss on the device.
    fn advance(&mut self, update: u64) -> Result<Tensor<1>>;

    /// Fails if one of the `done` updates met a non-finite gradient.
    fn check(&mut self, done: u64) -> Result<()>;

    fn metric(&self) -> &'static str;

    /// The score on validation episodes.
    fn validate(&self) -> Result<f64>;

    /// The score on the test episodes of `seed`. Each one's path and gazes go to `trace`.
    fn evaluate(&self, seed: u64, trace: &mut Tracer) -> Result<Evaluation>;

    /// The first few test episodes, to be drawn.
    fn films(&self, count: usize) -> Result<Vec<EpisodeVideo>>;

    fn save(&self) -> TrainState;

    fn restore(&mut self, state: TrainState) -> Result<()>;
}

/// The length of a training, in updates and in the episodes or steps that they see.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub(crate) updates: u64,
    pub(crate) per_update: u64,
    /// What is played before the first update.
    pub(crate) head_start: u64,
}

impl Budget {
    pub(crate) fn seen(&self, updates: u64) -> u64 {
        self.head_start + updates * self.per_update
    }
}

pub(crate) type Tracer<'a> = dyn FnMut(&[Point], &[Point]) + 'a;

/// All that an experiment needs to go on. Random streams follow from the seed and the update.
#[derive(Clone, Debug, Default)]
pub(crate) struct TrainState {
    pub(crate) weights: StateDict,
    pub(crate) optimizer: StateDict,
    /// DQN's target network.
    pub(crate) target: StateDict,
    pub(crate) replay: StateDict,
    /// DQN's replay, which can fill most of the memory and so is never copied.
    pub(crate) frames: Option<Arc<Vec<u8>>>,
    /// The names of a classifier's outputs.
    pub(crate) classes: Vec<String>,
}

/// An episode as a spectator sees it.
pub(crate) struct EpisodeVideo {
    pub(crate) shape: FrameShape,
    pub(crate) retina: Option<Retina>,
    pub(crate) shots: Vec<VideoFrame>,
    /// How it ended, in words.
    pub(crate) note: String,
}

pub(crate) struct VideoFrame {
    pub(crate) image: Vec<f32>,
    pub(crate) gaze: [f32; 2],
    /// Digits, `/` and `-`: the score so far, or the current guess.
    pub(crate) caption: String,
    pub(crate) success: bool,
    /// For an agent with a lens: its box of each object, and what it saw of the first.
    pub(crate) lens: Option<(Vec<RotatedBox>, Vec<f32>)>,
}
