//! The contract of a task.

use anyhow::{Result, bail};
use burn::prelude::*;
use foveate_env::rng::KeyedRng;

use super::backward::Backward;
use super::evaluation::Evaluation;
use super::experiment::{Budget, Tracer};
use super::metric::Metric;
use super::saved::SavedModel;
use super::state::TrainState;
use super::stats::Stats;
use crate::report::{EpisodeVideo, Image};

/// The data, the loss and the score of a network. The network and its optimizer belong to the trainer.
pub(crate) trait Task: 'static {
    type Model: Module;

    /// The budget, unless it is the config's episodes in batches.
    fn budget(&self) -> Option<Budget> {
        None
    }

    /// The number of training examples, if it is finite.
    fn examples(&self) -> Option<usize> {
        None
    }

    fn set_teacher(&mut self, _teacher: SavedModel) -> Result<()> {
        bail!("this task learns from no teacher")
    }

    /// Logs how the updates will be computed.
    fn log_start(&self, model: &Self::Model);

    /// Sets the weights that come from the data, before the first update.
    fn initialise(&self, _model: &mut Self::Model) -> Result<()> {
        Ok(())
    }

    /// The mean loss on a batch, and its gradient. A game first plays the steps that are due.
    fn backward(&mut self, model: &Self::Model, batch: BatchContext) -> Result<Backward>;

    /// What it has measured of its training since the last call.
    fn take_stats(&mut self) -> Stats {
        Stats::default()
    }

    fn metric(&self) -> Metric;

    fn validate(&self, model: &Self::Model) -> Result<f64>;

    fn evaluate(&self, model: &Self::Model, seed: u64, trace: &mut Tracer) -> Result<Evaluation>;

    fn videos(&self, model: &Self::Model, count: usize) -> Result<Vec<EpisodeVideo>>;

    /// A classifier's test images with these indices.
    fn test_images(&self, _indices: &[usize]) -> Result<Vec<Image>> {
        Ok(Vec::new())
    }

    /// Adds what the task itself must remember.
    fn save(&self, _state: &mut TrainState) {}

    /// Takes that out again.
    fn restore(&mut self, _state: &mut TrainState) -> Result<()> {
        Ok(())
    }
}

/// What one loss is computed on.
pub(crate) struct BatchContext<'a> {
    /// The number of the update, from 0.
    pub(crate) update: u64,
    /// The numbers of its examples.
    pub(crate) examples: &'a [u64],
    /// All that is random beyond the examples themselves.
    pub(crate) rng: &'a mut KeyedRng,
    /// The fraction of the budget that is used.
    pub(crate) progress: f64,
    /// The batch that follows, if the CPU is free to load it meanwhile.
    pub(crate) next: Option<NextBatch>,
}

/// The `examples` and the `rng` of the next [`BatchContext`].
pub(crate) struct NextBatch {
    pub(crate) examples: Vec<u64>,
    pub(crate) rng: KeyedRng,
}
