//! The contract of a task.

use anyhow::{Result, bail};
use burn::prelude::*;
use foveate_env::data::Split;
use foveate_env::data::video::Frame;
use foveate_env::rng::{KeyedRng, keyed_rng};

use super::backward::Backward;
use super::detection_report::DetectionError;
use super::evaluation::Evaluation;
use super::experiment::{Budget, Teacher};
use super::metric::Metric;
use super::state::TrainState;
use super::stats::Stats;
use super::trace::GazeTrace;
use crate::report::{EpisodeVideo, Image};

/// The data, the loss and the score of a network.
///
/// The network, its optimizer, checkpoints and the report belong to the runner. A resume is exact as long as the
/// task takes all its randomness from the streams that it is given, and keeps nothing from one batch to the next.
pub trait Task: 'static {
    /// The network that is trained.
    type Model: Module;
    /// All that one loss depends on, beside the weights.
    type Batch;

    /// Draws or plays the next batch.
    fn collect(&mut self, model: &Self::Model, context: BatchContext) -> Result<Self::Batch>;

    /// The mean loss on `batch`.
    fn loss(&self, model: &Self::Model, batch: Self::Batch) -> Tensor<1>;

    /// What [`score`](Self::score) measures.
    fn metric(&self) -> Metric;

    /// The score of `model`, which has no autodiff, on held-out episodes.
    fn score(&self, model: &Self::Model, held_out: HeldOut) -> Result<f64>;

    // The rest is for foveate's own tasks, and may change.

    /// The loss and its gradient.
    #[doc(hidden)]
    fn backward(&self, model: &Self::Model, batch: Self::Batch) -> Backward {
        Backward::of(self.loss(model, batch), model)
    }

    /// The test's score, with baselines and details.
    #[doc(hidden)]
    fn evaluate(&self, model: &Self::Model, test: HeldOut, _trace: &mut GazeTrace) -> Result<Evaluation> {
        Ok(Evaluation::new(self.metric(), self.score(model, test)?, test.episodes))
    }

    /// The budget, unless it is the config's episodes in batches.
    #[doc(hidden)]
    fn budget(&self) -> Option<Budget> {
        None
    }

    /// The number of training examples, if it is finite.
    #[doc(hidden)]
    fn examples(&self) -> Option<usize> {
        None
    }

    #[doc(hidden)]
    fn set_teacher(&mut self, _teacher: Teacher) -> Result<()> {
        bail!("this task learns from no teacher")
    }

    /// Logs how the updates will be computed.
    #[doc(hidden)]
    fn log_start(&self, _model: &Self::Model) {}

    /// Sets the weights that come from the data, before the first update.
    #[doc(hidden)]
    fn initialise(&self, _model: &mut Self::Model) -> Result<()> {
        Ok(())
    }

    /// What it has measured of its training since the last call.
    #[doc(hidden)]
    fn take_stats(&mut self) -> Stats {
        Stats::default()
    }

    /// The first few test episodes, for the report.
    #[doc(hidden)]
    fn draw_episodes(&self, _model: &Self::Model, _count: usize) -> Result<Vec<EpisodeVideo>> {
        Ok(Vec::new())
    }

    /// Pictures of where a player looks, with their captions.
    #[doc(hidden)]
    fn draw_gazes(&self, _model: &Self::Model) -> Result<Vec<(String, Frame)>> {
        Ok(Vec::new())
    }

    /// A classifier's test images with these indices.
    #[doc(hidden)]
    fn test_images(&self, _indices: &[usize]) -> Result<Vec<Image>> {
        Ok(Vec::new())
    }

    /// The surroundings of each of a detector's mistakes.
    #[doc(hidden)]
    fn close_ups(&self, _errors: &[DetectionError]) -> Result<Vec<Image>> {
        Ok(Vec::new())
    }

    /// Adds what the task itself must remember.
    #[doc(hidden)]
    fn save(&self, _state: &mut TrainState) {}

    /// Takes out what [`save`](Self::save) added.
    #[doc(hidden)]
    fn restore(&mut self, _state: &mut TrainState) -> Result<()> {
        Ok(())
    }
}

/// What a task is told of the batch that it collects.
pub struct BatchContext<'a> {
    /// The number of the update, from 0.
    pub update: u64,
    /// The numbers of its examples, of which there are `train.batch`.
    pub examples: &'a [u64],
    /// The update's own random stream.
    pub rng: &'a mut KeyedRng,
    /// The fraction of the budget that is used.
    pub progress: f64,
    /// The device of the run.
    pub device: &'a Device,
    /// The batch that follows, if the CPU is free to load it meanwhile.
    pub(crate) next: Option<NextBatch>,
}

/// The `examples` and the `rng` of the next [`BatchContext`].
pub(crate) struct NextBatch {
    pub(crate) examples: Vec<u64>,
    pub(crate) rng: KeyedRng,
}

/// The episodes that a task is to be scored on.
#[derive(Clone, Copy)]
pub struct HeldOut<'a> {
    /// Validation or the test.
    pub split: Split,
    /// How many the config asks for.
    pub episodes: usize,
    /// The run's seed, or the one that `eval` was given.
    pub seed: u64,
    /// The device of the run.
    pub device: &'a Device,
}

impl HeldOut<'_> {
    /// A random stream that no training batch shares, and that is the same each time.
    pub fn rng(&self) -> KeyedRng {
        keyed_rng(self.seed, self.split.purpose(), 0)
    }
}
