//! Trains the one attention agent on any task.

use anyhow::{Result, anyhow};
use burn::prelude::*;
use foveate_env::stream::{Purpose, Stream, stream};
use foveate_models::agent::{Agent, AgentConfig};
use foveate_models::backend;
use foveate_models::optim::{Gradient, Learner, OptimizerConfig, Rule};
use foveate_models::record::{self, Record};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::config::Settings;
use crate::error::require;
use crate::evaluation::Evaluation;
use crate::experiment::{Experiment, Film, State, Tracer};
use crate::order::Order;

/// Scenes, a loss and a score for the attention agent.
pub(crate) trait Task {
    fn agent(&self) -> AgentConfig;

    /// The number of training examples, if it is finite.
    fn examples(&self) -> Option<usize>;

    /// The mean loss on these examples. `noise` gives all that is random beyond the examples themselves.
    fn loss(&mut self, agent: &Agent, examples: &[u64], noise: &mut Stream) -> Result<Tensor<1>>;

    fn metric(&self) -> &'static str;

    fn validate(&self, agent: &Agent) -> Result<f64>;

    fn evaluate(&self, agent: &Agent, seed: u64, trace: &mut Tracer) -> Result<Evaluation>;

    fn films(&self, agent: &Agent, count: usize) -> Result<Vec<Film>>;

    /// Past experience that later losses use.
    fn save(&self) -> Record {
        Record::new()
    }

    fn restore(&mut self, _replay: Record) -> Result<()> {
        Ok(())
    }
}

pub(crate) struct Trainer {
    task: Box<dyn Task>,
    pub(crate) agent: Agent,
    learner: Learner,
    optimizer: OptimizerConfig,
    order: Order,
    seed: u64,
    updates: u64,
    /// Episodes in an update: a batch, or under `gd` the whole data set.
    episodes: usize,
    batch: usize,
}

impl Trainer {
    pub(crate) fn new(task: Box<dyn Task>, settings: &Settings, seed: u64, device: &Device) -> Result<Self> {
        let (needed, limit) = (4 * settings.largest_buffer() as u64, backend::largest_buffer(device));
        require!(
            needed <= limit,
            "`train.batch` with this model needs a buffer of {} MiB, and the adapter's largest is {} MiB",
            needed.div_ceil(1 << 20),
            limit >> 20
        );
        let (optimizer, batch) = (settings.optimizer, settings.train.batch);
        let episodes = task.examples().filter(|_| optimizer.rule == Rule::Gd).unwrap_or(batch);
        Ok(Self {
            agent: task.agent().init(&mut stream(seed, Purpose::Weights, 0), &device.clone().autodiff()),
            learner: Learner::new(&optimizer, device)?,
            // Under `gd` the parts stay the same, so that every step descends the same function.
            order: Order::new(seed, task.examples().filter(|_| optimizer.rule != Rule::Gd)),
            updates: settings.train.episodes.div_ceil(episodes as u64),
            task,
            optimizer,
            seed,
            episodes,
            batch,
        })
    }

    /// Replaces the budget, over which the learning rate falls.
    pub(crate) fn with_updates(self, updates: u64) -> Self {
        Self { updates, ..self }
    }

    /// The loss of update number `update`, and its gradient.
    pub(crate) fn gradient(&mut self, update: u64) -> Result<(Tensor<1>, Gradient)> {
        let first = if self.optimizer.rule == Rule::Gd { 0 } else { update * self.episodes as u64 };
        let examples: Vec<u64> = (first..first + self.episodes as u64).map(|at| self.order.at(at)).collect();
        let mut noise = stream(self.seed, Purpose::Noise, update);
        let mut sum: Option<(Tensor<1>, Gradient)> = None;
        // A whole data set goes a batch at a time, so that it needs no more memory than one.
        for part in examples.chunks(self.batch) {
            let mut loss = self.task.loss(&self.agent, part, &mut noise)?;
            if part.len() < examples.len() {
                loss = loss * (part.len() as f32 / examples.len() as f32);
            }
            let (value, gradient) = (loss.clone().without_autodiff(), Gradient::of(loss, &self.agent));
            sum = Some(match sum {
                Some((values, gradients)) => (values + value, gradients + gradient),
                None => (value, gradient),
            });
        }
        Ok(sum.expect("an update has an example"))
    }

    pub(crate) fn step(&mut self, update: u64, gradient: Gradient) {
        self.learner.step(self.optimizer.rate(update, self.updates), &mut self.agent, gradient);
    }
}

impl Experiment for Trainer {
    fn budget(&self) -> (u64, usize) {
        (self.updates, self.episodes)
    }

    fn log_path(&self) {
        match self.agent.why_plain() {
            None => tracing::info!("episodes run in fused kernels"),
            Some(reason) => tracing::info!("episodes run as plain tensor operations, since {reason}"),
        }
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
        self.task.validate(&self.agent.valid())
    }

    fn evaluate(&self, seed: u64, trace: &mut Tracer) -> Result<Evaluation> {
        self.task.evaluate(&self.agent.valid(), seed, trace)
    }

    fn films(&self, count: usize) -> Result<Vec<Film>> {
        self.task.films(&self.agent.valid(), count)
    }

    fn save(&self) -> State {
        State { weights: record::save(&self.agent), optimizer: self.learner.save(), replay: self.task.save() }
    }

    fn restore(&mut self, state: State) -> Result<()> {
        self.agent = record::load(self.agent.clone(), state.weights)?;
        self.learner.load(state.optimizer)?;
        self.task.restore(state.replay)
    }
}

/// A gaze drawn uniformly from `[-1, 1]²`.
pub(crate) fn random_gaze(rng: &mut Stream) -> [f32; 2] {
    [(); 2].map(|()| rng.random_range(-1.0..1.0))
}

/// Gaussian noise for `rows` gazes.
pub(crate) fn gaze_noise(rng: &mut Stream, rows: usize, std: f32) -> Vec<[f32; 2]> {
    (0..rows).map(|_| [(); 2].map(|()| std * rng.sample::<f32, _>(StandardNormal))).collect()
}

/// The gazes at which each episode's rows looked and the one after its last, from `[rows, 2]` choices.
pub(crate) fn gaze_paths(first: &[[f32; 2]], lengths: &[usize], chosen: Tensor<2>) -> Vec<Vec<[f32; 2]>> {
    let chosen = foveate_models::episodes::values(chosen.clamp(-1.0, 1.0));
    let mut chosen = chosen.as_chunks().0.iter().copied();
    first
        .iter()
        .zip(lengths)
        .map(|(&first, &length)| std::iter::once(first).chain(chosen.by_ref().take(length)).collect())
        .collect()
}
