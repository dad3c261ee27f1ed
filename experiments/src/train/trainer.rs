//! Trains a network on any task whose updates draw a batch of examples.

use anyhow::{Result, anyhow};
use burn::module::Param;
use burn::prelude::*;
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::nn::state_dict;
use foveate_models::ops::backend;
use foveate_models::optimizers::{Gradient, ModuleOptimizer, OptimizerConfig, Rule};

use super::evaluation::Evaluation;
use super::experiment::{Budget, EpisodeVideo, Experiment, Tracer, TrainState};
use super::sampler::Sampler;
use crate::config::Settings;
use crate::error::require;

/// A network with its scenes, its loss and its score.
pub(crate) trait Task: 'static {
    type Model: Module;

    fn init(&self, rng: &mut KeyedRng, device: &Device) -> Self::Model;

    /// The budget, unless it is `train.episodes` in batches.
    fn budget(&self) -> Option<Budget> {
        None
    }

    /// Logs which code will compute the updates.
    fn log_path(&self, model: &Self::Model);

    /// The number of training examples, if it is finite.
    fn examples(&self) -> Option<usize>;

    /// The mean loss on the examples of `draw`.
    fn loss(&mut self, model: &Self::Model, draw: BatchContext) -> Result<Tensor<1>>;

    fn metric(&self) -> &'static str;

    fn validate(&self, model: &Self::Model) -> Result<f64>;

    fn evaluate(&self, model: &Self::Model, seed: u64, trace: &mut Tracer) -> Result<Evaluation>;

    fn films(&self, model: &Self::Model, count: usize) -> Result<Vec<EpisodeVideo>>;

    /// Adds what the task itself must remember.
    fn save(&self, _state: &mut TrainState) {}

    fn restore(&mut self, _state: &mut TrainState) -> Result<()> {
        Ok(())
    }
}

/// What one loss is computed on.
pub(crate) struct BatchContext<'a> {
    pub(crate) update: u64,
    pub(crate) examples: &'a [u64],
    /// All that is random beyond the examples themselves.
    pub(crate) rng: &'a mut KeyedRng,
    /// The spread of a sampled gaze at this point of the training.
    pub(crate) std: f32,
    /// The share of the budget that is used.
    pub(crate) progress: f64,
}

/// An experiment whose updates come apart, for studies of optimizers.
pub(crate) trait Student: Experiment {
    /// Replaces the budget, over which the learning rate falls.
    fn set_updates(&mut self, updates: u64);

    /// The loss of update number `update`, and its gradient.
    fn gradient(&mut self, update: u64) -> Result<(Tensor<1>, Gradient)>;

    fn step(&mut self, update: u64, gradient: Gradient);

    fn parameters(&self) -> Vec<Param<Tensor<1>>>;
}

pub(crate) struct Trainer<T: Task> {
    task: T,
    model: T::Model,
    learner: ModuleOptimizer,
    optimizer: OptimizerConfig,
    order: Sampler,
    seed: u64,
    budget: Budget,
    /// Episodes in an update: a batch, or under `gd` the whole data set.
    episodes: usize,
    batch: usize,
    /// The spread of gazes at the start and at the end.
    stds: [f64; 2],
}

/// Refuses a tensor of so many floats if the device cannot hold it.
pub(crate) fn require_buffer(floats: usize, device: &Device) -> Result<()> {
    let (needed, limit) = (4 * floats as u64, backend::largest_buffer(device));
    require!(
        needed <= limit,
        "`train.batch` with this model needs a buffer of {} MiB, and the adapter's largest is {} MiB",
        needed.div_ceil(1 << 20),
        limit >> 20
    );
    Ok(())
}

impl<T: Task> Trainer<T> {
    pub(crate) fn boxed(
        task: T,
        settings: &Settings,
        seed: u64,
        device: &Device,
    ) -> Result<Box<dyn Student>> {
        require_buffer(settings.largest_buffer(), device)?;
        let (optimizer, batch) = (settings.optimizer, settings.train.batch);
        let episodes = task.examples().filter(|_| optimizer.rule == Rule::Gd).unwrap_or(batch);
        Ok(Box::new(Self {
            model: task.init(&mut keyed_rng(seed, Purpose::Weights, 0), &device.clone().autodiff()),
            learner: ModuleOptimizer::new(&optimizer, device)?,
            // Under `gd` the parts stay the same, so that every step descends the same function.
            order: Sampler::new(seed, task.examples().filter(|_| optimizer.rule != Rule::Gd)),
            budget: task.budget().unwrap_or(Budget {
                updates: settings.train.episodes.div_ceil(episodes as u64),
                per_update: episodes as u64,
                head_start: 0,
            }),
            task,
            optimizer,
            seed,
            episodes,
            batch,
            stds: [1.0, settings.train.std_decay].map(|share| share * settings.model.location_std),
        }))
    }
}

impl<T: Task> Student for Trainer<T> {
    fn set_updates(&mut self, updates: u64) {
        self.budget.updates = updates;
    }

    fn gradient(&mut self, update: u64) -> Result<(Tensor<1>, Gradient)> {
        let first = if self.optimizer.rule == Rule::Gd { 0 } else { update * self.episodes as u64 };
        let examples: Vec<u64> = (first..first + self.episodes as u64).map(|at| self.order.at(at)).collect();
        let (mut rng, [start, end]) = (keyed_rng(self.seed, Purpose::Noise, update), self.stds);
        let progress = (update as f64 / self.budget.updates as f64).min(1.0);
        let std = (start + (end - start) * progress) as f32;
        let mut sum: Option<(Tensor<1>, Gradient)> = None;
        // A whole data set goes a batch at a time, so that it needs no more memory than one.
        for part in examples.chunks(self.batch) {
            let mut loss = self
                .task
                .loss(&self.model, BatchContext { update, examples: part, rng: &mut rng, std, progress })?;
            if part.len() < examples.len() {
                loss = loss * (part.len() as f32 / examples.len() as f32);
            }
            let (value, gradient) = (loss.clone().without_autodiff(), Gradient::of(loss, &self.model));
            sum = Some(match sum {
                Some((values, gradients)) => (values + value, gradients + gradient),
                None => (value, gradient),
            });
        }
        Ok(sum.expect("an update has an example"))
    }

    fn step(&mut self, update: u64, gradient: Gradient) {
        self.learner.step(self.optimizer.rate(update, self.budget.updates), &mut self.model, gradient);
    }

    fn parameters(&self) -> Vec<Param<Tensor<1>>> {
        state_dict::flattened(&self.model)
    }
}

impl<T: Task> Experiment for Trainer<T> {
    fn budget(&self) -> Budget {
        self.budget
    }

    fn log_path(&self) {
        self.task.log_path(&self.model);
    }

    fn advance(&mut self, update: u64) -> Result<Tensor<1>> {
        let (loss, gradient) = self.gradient(update)?;
        self.step(update, gradient);
        Ok(loss)
    }

    fn check(&mut self, done: u64) -> Result<()> {
        self.learner.check().map_err(|error| {
            let first = done + 1 - error.refused;
            anyhow!("the gradient of update {first} is not finite, so it changed nothing and training stopped; try a lower `optimizer.lr`")
        })
    }

    fn metric(&self) -> &'static str {
        self.task.metric()
    }

    fn validate(&self) -> Result<f64> {
        self.task.validate(&self.model.valid())
    }

    fn evaluate(&self, seed: u64, trace: &mut Tracer) -> Result<Evaluation> {
        self.task.evaluate(&self.model.valid(), seed, trace)
    }

    fn films(&self, count: usize) -> Result<Vec<EpisodeVideo>> {
        self.task.films(&self.model.valid(), count)
    }

    fn save(&self) -> TrainState {
        let mut state = TrainState {
            weights: state_dict::save(&self.model),
            optimizer: self.learner.save(),
            ..TrainState::default()
        };
        self.task.save(&mut state);
        state
    }

    fn restore(&mut self, mut state: TrainState) -> Result<()> {
        self.task.restore(&mut state)?;
        self.model = state_dict::load(self.model.clone(), state.weights)?;
        Ok(self.learner.load(state.optimizer)?)
    }
}
