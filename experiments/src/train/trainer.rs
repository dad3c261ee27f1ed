//! Makes the updates of any task: draws a batch, back-propagates its loss, and steps the optimizer.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use burn::module::Param;
use burn::prelude::*;
use foveate_env::data::Split;
use foveate_env::data::video::Frame;
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::nn::state_dict;
use foveate_models::ops::{Kernels, backend};
use foveate_models::optimizers::{Gradient, ModuleOptimizer, OptimizerConfig, Rule};
use rand::RngExt;

use super::backward::Backward;
use super::config::{CustomPart, EvalConfig, TrainerConfig};
use super::detection_report::DetectionError;
use super::evaluation::Evaluation;
use super::experiment::{Budget, Experiment, Teacher};
use super::metric::Metric;
use super::sampler::Sampler;
use super::setup::Setup;
use super::state::TrainState;
use super::stats::Stats;
use super::stop::StopFlag;
use super::task::{BatchContext, HeldOut, NextBatch, Task};
use super::trace::GazeTrace;
use crate::error::require;
use crate::report::{EpisodeVideo, Image};

pub(crate) struct Trainer<T: Task> {
    task: T,
    model: T::Model,
    optimizer: ModuleOptimizer,
    optimizer_config: OptimizerConfig,
    sampler: Sampler,
    seed: u64,
    budget: Budget,
    /// A batch, or under `gd` the whole data set.
    examples_per_update: usize,
    batch: usize,
    /// On the CPU, the update itself takes all the cores.
    prefetches: bool,
    /// A program's own network may draw from Burn's generator, as its dropout does.
    seeds_burn: bool,
    eval: EvalConfig,
    kernels: Kernels,
    device: Device,
    stop: StopFlag,
}

impl Setup {
    /// Gives the task of a config with `task = "own"`. `init` makes its network, on a device with autodiff.
    pub fn with_task<T: Task + Clone + Send + Sync>(
        mut self,
        task: T,
        init: impl Fn(&Device) -> T::Model + Send + Sync + 'static,
    ) -> Self {
        let build = move |config: &TrainerConfig, seed, setup: &Setup| {
            let seeded = |_: &mut KeyedRng, device: &Device| {
                device.seed(seed);
                let model = init(device);
                // Burn draws each weight when it is first read.
                state_dict::flattened(&model);
                model
            };
            Trainer::boxed(task.clone(), seeded, config, seed, setup)
        };
        self.task = Some(Arc::new(build));
        self
    }
}

impl<T: Task> Trainer<T> {
    /// `init` draws the network's weights.
    pub(crate) fn boxed(
        task: T,
        init: impl FnOnce(&mut KeyedRng, &Device) -> T::Model,
        config: &TrainerConfig,
        seed: u64,
        setup: &Setup,
    ) -> Result<Box<dyn Experiment>> {
        let device = &setup.device;
        require_buffer(config.largest_buffer, device)?;
        let is_full_batch = config.optimizer.rule == Rule::Gd;
        let examples = task.examples().or(config.examples);
        let examples_per_update = examples.filter(|_| is_full_batch).unwrap_or(config.batch);
        let budget = task.budget().unwrap_or(Budget {
            updates: config.budget.div_ceil(examples_per_update as u64),
            per_round: examples_per_update as u64,
            updates_per_round: 1,
            warm_up: 0,
        });
        Ok(Box::new(Self {
            task,
            model: init(&mut keyed_rng(seed, Purpose::Weights, 0), &device.clone().autodiff()),
            optimizer: ModuleOptimizer::with_custom(&config.optimizer, setup.optimizer.as_ref(), device)?,
            optimizer_config: config.optimizer,
            // Under `gd` the batches stay the same, so that every step descends the same function.
            sampler: Sampler::new(seed, examples.filter(|_| !is_full_batch)),
            seed,
            budget,
            examples_per_update,
            batch: config.batch,
            prefetches: !backend::is_cpu(device) && examples_per_update == config.batch,
            seeds_burn: config.parts.contains(&CustomPart::Task),
            eval: config.eval,
            kernels: config.kernels,
            device: device.clone(),
            stop: setup.stop.clone(),
        }))
    }

    fn examples(&mut self, update: u64) -> Vec<u64> {
        let count = self.examples_per_update as u64;
        let first = if self.optimizer_config.rule == Rule::Gd { 0 } else { update * count };
        (first..first + count).map(|position| self.sampler.at(position)).collect()
    }

    fn next_batch(&mut self, update: u64) -> Option<NextBatch> {
        let next = Some(update + 1).filter(|&next| self.prefetches && next < self.budget.updates)?;
        Some(NextBatch { examples: self.examples(next), rng: keyed_rng(self.seed, Purpose::Noise, next) })
    }

    fn held_out(&self, split: Split, seed: u64) -> HeldOut<'_> {
        HeldOut { split, episodes: self.eval.episodes(split), seed, device: &self.device }
    }

    fn accumulate(&mut self, update: u64) -> Result<(Tensor<1>, Gradient)> {
        if update == 0 {
            self.task.initialise(&mut self.model)?;
        }
        if self.seeds_burn {
            self.device.seed(keyed_rng(self.seed, Purpose::Weights, update + 1).random());
        }
        let examples = self.examples(update);
        let progress = (update as f64 / self.budget.updates as f64).min(1.0);
        let rng = &mut keyed_rng(self.seed, Purpose::Noise, update);

        // An update of many batches can be stopped, and must then forget what it has collected.
        let mut task_before = (examples.len() > self.batch).then(TrainState::default);
        task_before.iter_mut().for_each(|state| self.task.save(state));

        // Gradient accumulation: a whole data set then needs no more memory than a batch.
        let mut total: Option<(Tensor<1>, Gradient)> = None;
        for batch in examples.chunks(self.batch) {
            if let Some(state) = &mut task_before
                && let Err(stopped) = self.stop.check()
            {
                self.task.restore(state)?;
                return Err(stopped.into());
            }
            let next = self.next_batch(update);
            let context = BatchContext { update, examples: batch, rng, progress, device: &self.device, next };
            let collected = self.task.collect(&self.model, context)?;
            let Backward { mut loss, mut gradient } = self.task.backward(&self.model, collected);
            if batch.len() < examples.len() {
                let share = batch.len() as f32 / examples.len() as f32;
                (loss, gradient) = (loss * share, gradient * share);
            }
            total = Some(match total {
                Some((losses, gradients)) => (losses + loss, gradients + gradient),
                None => (loss, gradient),
            });
        }
        Ok(total.expect("an update has an example"))
    }
}

impl<T: Task> Experiment for Trainer<T> {
    fn budget(&self) -> Budget {
        self.budget
    }

    fn set_updates(&mut self, updates: u64) {
        self.budget.updates = updates;
    }

    fn set_teacher(&mut self, teacher: Teacher) -> Result<()> {
        self.kernels.scope(|| self.task.set_teacher(teacher))
    }

    fn log_start(&self) {
        self.kernels.scope(|| self.task.log_start(&self.model));
    }

    fn gradient(&mut self, update: u64) -> Result<(Tensor<1>, Gradient)> {
        self.kernels.scope(|| self.accumulate(update))
    }

    fn step(&mut self, update: u64, gradient: Gradient) {
        let lr = self.optimizer_config.rate(update, self.budget.updates);
        self.kernels.scope(|| self.optimizer.step(lr, &mut self.model, gradient));
    }

    fn take_stats(&mut self) -> Stats {
        self.task.take_stats()
    }

    fn check(&mut self, done: u64) -> Result<()> {
        self.optimizer.check().map_err(|error| {
            let first = done + 1 - error.refused;
            anyhow!(
                "the gradient of update {first} is not finite, so it changed nothing and training stopped; \
                 try a lower `optimizer.lr`"
            )
        })
    }

    fn parameters(&self) -> Vec<Param<Tensor<2>>> {
        state_dict::as_matrices(&self.model)
    }

    fn metric(&self) -> Metric {
        self.task.metric()
    }

    fn validate(&self) -> Result<f64> {
        self.kernels
            .scope(|| self.task.score(&self.model.valid(), self.held_out(Split::Validation, self.seed)))
    }

    fn evaluate(&self, seed: u64, trace: &mut GazeTrace) -> Result<Evaluation> {
        let evaluation = self
            .kernels
            .scope(|| self.task.evaluate(&self.model.valid(), self.held_out(Split::Test, seed), trace))?;
        Ok(Evaluation { parameters: Some(self.model.num_params()), ..evaluation })
    }

    fn draw_episodes(&self, count: usize) -> Result<Vec<EpisodeVideo>> {
        self.kernels.scope(|| self.task.draw_episodes(&self.model.valid(), count))
    }

    fn draw_gazes(&self) -> Result<Vec<(String, Frame)>> {
        self.kernels.scope(|| self.task.draw_gazes(&self.model.valid()))
    }

    fn test_images(&self, indices: &[usize]) -> Result<Vec<Image>> {
        self.task.test_images(indices)
    }

    fn close_ups(&self, errors: &[DetectionError]) -> Result<Vec<Image>> {
        self.task.close_ups(errors)
    }

    fn save(&self) -> TrainState {
        let mut state = TrainState {
            weights: state_dict::save(&self.model),
            optimizer: self.optimizer.state_dict(&self.model),
            ..TrainState::default()
        };
        self.task.save(&mut state);
        state
    }

    fn restore(&mut self, mut state: TrainState) -> Result<()> {
        self.task.restore(&mut state)?;
        if let Some(section) = state.sections.keys().next() {
            bail!("this task has no use for its section `{section}`");
        }
        self.model = state_dict::load(self.model.clone(), state.weights)?;
        Ok(self.optimizer.load_state_dict(&self.model, state.optimizer)?)
    }
}

/// Refuses a tensor of so many floats if the device cannot hold it.
pub(crate) fn require_buffer(floats: usize, device: &Device) -> Result<()> {
    let needed = 4 * floats as u64;
    let limit = backend::largest_buffer(device);
    require!(
        needed <= limit,
        "`train.batch` with this model needs a buffer of {} MiB, and the adapter's largest is {} MiB",
        needed.div_ceil(1 << 20),
        limit >> 20
    );
    Ok(())
}
