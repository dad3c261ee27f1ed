//! What the runner and the studies ask of an experiment.

use std::any::Any;
use std::sync::Arc;

use anyhow::Result;
use burn::module::Param;
use burn::prelude::*;
use foveate_env::data::DataRecord;
use foveate_env::data::video::Frame;
use foveate_models::nn::state_dict::StateDict;
use foveate_models::optimizers::Gradient;

use super::detection_report::DetectionError;
use super::evaluation::Evaluation;
use super::metric::Metric;
use super::state::TrainState;
use super::stats::Stats;
use super::trace::GazeTrace;
use crate::report::{EpisodeVideo, Image};

/// A task with its network and optimizer. Logging, checkpoints, signals and reports belong to the runner.
pub(crate) trait Experiment {
    fn budget(&self) -> Budget;

    /// Replaces the budget, over which the learning rate falls.
    fn set_updates(&mut self, updates: u64);

    /// Gives it a model to learn from, before the first update. One that it is distilled from comes again on each resumption.
    fn set_teacher(&mut self, teacher: Teacher) -> Result<()>;

    /// Logs how the updates will be computed.
    fn log_start(&self);

    /// The loss of update number `update`, counted from 0, and its gradient. Both stay on the device.
    fn gradient(&mut self, update: u64) -> Result<(Tensor<1>, Gradient)>;

    fn step(&mut self, update: u64, gradient: Gradient);

    /// [`gradient`](Self::gradient), then [`step`](Self::step). Returns the loss.
    fn update(&mut self, update: u64) -> Result<Tensor<1>> {
        let (loss, gradient) = self.gradient(update)?;
        self.step(update, gradient);
        Ok(loss)
    }

    /// What it has measured since the last call.
    fn take_stats(&mut self) -> Stats;

    /// Fails if one of the `done` updates met a non-finite gradient.
    fn check(&mut self, done: u64) -> Result<()>;

    /// The weights, each as a matrix that keeps its first axis.
    fn parameters(&self) -> Vec<Param<Tensor<2>>>;

    fn metric(&self) -> Metric;

    /// The score on validation episodes.
    fn validate(&self) -> Result<f64>;

    /// The score on the test episodes of `seed`.
    fn evaluate(&self, seed: u64, trace: &mut GazeTrace) -> Result<Evaluation>;

    /// The first few test episodes, to be drawn.
    fn draw_episodes(&self, count: usize) -> Result<Vec<EpisodeVideo>>;

    /// Pictures of where a player looks, with their captions.
    fn draw_gazes(&self) -> Result<Vec<(String, Frame)>>;

    /// A classifier's test images with these indices.
    fn test_images(&self, indices: &[usize]) -> Result<Vec<Image>>;

    /// The surroundings of each of a detector's mistakes.
    fn close_ups(&self, errors: &[DetectionError]) -> Result<Vec<Image>>;

    fn save(&self) -> TrainState;

    fn restore(&mut self, state: TrainState) -> Result<()>;
}

/// The length of a training, in updates and in the episodes or steps that they see.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub(crate) updates: u64,
    /// A round plays or draws so many, and then makes so many updates on them.
    pub(crate) per_round: u64,
    pub(crate) updates_per_round: u64,
    /// What is played before the first update.
    pub(crate) warm_up: u64,
}

impl Budget {
    pub(crate) fn seen(&self, updates: u64) -> u64 {
        self.warm_up + updates.div_ceil(self.updates_per_round) * self.per_round
    }
}

/// A trained network that another learns from.
pub struct Teacher {
    /// The config of its task.
    pub(crate) config: Arc<dyn Any + Send + Sync>,
    pub(crate) weights: StateDict,
    pub(crate) data: DataRecord,
}
