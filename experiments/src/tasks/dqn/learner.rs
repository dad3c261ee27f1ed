//! DQN as a task: it plays a few steps, then learns from a batch of the replay buffer.

use anyhow::Result;
use burn::prelude::*;
use foveate_env::games::Transition;
use foveate_env::rng::{KeyedRng, Purpose};
use foveate_models::networks::FeedForward;
use foveate_models::nn::state_dict::{self, Parameters};
use foveate_models::ops::backend::host_of;
use foveate_models::ops::{Replay, upload_rows};

use super::collector::{ReplayCollector, capacity};
use super::config::{DqnConfig, TdTarget};
use super::device_frames::DeviceFrames;
use super::objective::Transitions;
use super::policy::{BehaviourPolicy, Preprocessor};
use crate::report::EpisodeVideo;
use crate::tasks::games::{Evaluator, GameEnvs, action_work, log_network, update_work};
use crate::train::TrainerConfig;
use crate::train::{
    Backward, BatchContext, Budget, Evaluation, Experiment, GazeTrace, Metric, Setup, Stats, StopFlag, Task,
    TrainState, Trainer,
};
use crate::train::{HeldOut, TaskConfig};
use crate::work::Work;
use foveate_env::data::DataRecord;

/// The checkpoint's section for the target network.
const TARGET: &str = "target";

impl TaskConfig for DqnConfig {
    fn trainer(&self) -> &TrainerConfig {
        &self.trainer
    }

    fn build(&self, seed: u64, setup: &Setup, data: &mut DataRecord) -> Result<Box<dyn Experiment>> {
        let envs = GameEnvs::of_run(&self.env, setup, seed, Purpose::Train, data)?;
        let preprocessor = Preprocessor::new(envs.spec(), self, &setup.device)?;
        let network = preprocessor.network.clone();
        let task = Dqn {
            evaluator: Evaluator::new(&envs, self.trainer.eval, setup),
            collector: ReplayCollector::new(envs, self)?,
            device_frames: DeviceFrames::new(capacity(self), preprocessor.spec, &setup.device),
            config: self.clone(),
            preprocessor,
            target: None,
            backward: Replay::lending(&setup.device),
            stop: setup.stop.clone(),
        };
        Trainer::boxed(task, |rng, device| network.init(rng, device), &self.trainer, seed, setup)
    }

    fn training_work(&self) -> Work {
        let Self { trainer, env, .. } = self;
        let (forward, steps) = (self.network.arithmetic(env), trainer.budget as f64);
        let update = update_work(trainer, forward, trainer.batch) + forward * trainer.batch as f64;
        update * (steps / self.train_interval as f64)
            + action_work(forward, env.num_envs) * (steps / env.num_envs as f64)
    }
}

struct Dqn {
    config: DqnConfig,
    preprocessor: Preprocessor,
    collector: ReplayCollector,
    device_frames: Option<DeviceFrames>,
    evaluator: Evaluator,
    target: Option<FeedForward>,
    backward: Replay<Backward>,
    stop: StopFlag,
}

impl Dqn {
    fn test_policy(&self, network: &FeedForward) -> BehaviourPolicy {
        self.preprocessor.policy(network, self.config.exploration.in_tests())
    }

    /// Plays the steps that are due before `update`. The games take the last of them while it is computed.
    fn play(&mut self, online: &FeedForward, update: u64, rng: &mut KeyedRng) -> Result<()> {
        let DqnConfig { train_interval, exploration, .. } = self.config;
        let steps = update * train_interval;
        let mut policy = self.preprocessor.policy(online, exploration.after(steps));
        while !self.collector.is_ready() {
            self.stop.check()?;
            self.collector.step(&mut policy, rng)?;
        }
        let vector_steps = |updates: u64| updates * train_interval / self.config.env.num_envs as u64;
        for _ in vector_steps(update)..vector_steps(update + 1) {
            self.collector.step(&mut policy, rng)?;
        }
        self.collector.envs.stats.merge(policy.stats);
        self.collector.envs.stats.add("exploration", exploration.amount_after(steps));
        Ok(())
    }

    /// A row for each stack of the replay that ends with a frame of `last`: its values, or where the GPU has its frames.
    fn observations(&mut self, last: &[u64]) -> Tensor<2> {
        let buffer = &self.collector.buffer;
        if let Some(frames) = &mut self.device_frames {
            return frames.indices(buffer, last);
        }
        self.preprocessor.upload(last.iter().map(|&t| buffer.stack(t))).flatten(1, 3)
    }

    /// From rows of [`observations`](Self::observations) to the network's inputs.
    fn observer(&self) -> impl Fn(Tensor<2>) -> Tensor<4> + Send {
        let preprocessor = &self.preprocessor;
        let frames = self.device_frames.as_ref();
        move |rows| {
            if let Some(frames) = frames {
                return preprocessor.stacked(frames.select(rows));
            }
            let ([batch, _], [channels, height, width]) = (rows.dims(), preprocessor.network.shape);
            rows.reshape([batch, channels, height, width])
        }
    }

    /// The n-step transition that starts with `first` (Sutton and Barto 2018, chapter 7), and its discount.
    fn n_step(&self, first: Transition) -> (Transition, f32) {
        let DqnConfig { n_step, discount, clip_reward, .. } = self.config;
        let mut whole = first;
        let mut total_discount = 1.0;
        whole.r_t = 0.0;
        for step in self.collector.buffer.trajectory(first).take(n_step) {
            whole.r_t += total_discount * if clip_reward { step.r_t.clamp(-1.0, 1.0) } else { step.r_t };
            whole.next = step.next;
            whole.a_next = step.a_next;
            total_discount *= if step.terminal { 0.0 } else { discount };
        }
        (whole, total_discount)
    }
}

impl Task for Dqn {
    type Model = FeedForward;
    type Batch = Transitions;

    fn budget(&self) -> Option<Budget> {
        let DqnConfig { learning_starts, train_interval, .. } = self.config;
        let updates = (self.config.trainer.budget - learning_starts) / train_interval;
        Some(Budget { updates, per_round: train_interval, updates_per_round: 1, warm_up: learning_starts })
    }

    fn log_start(&self, _: &FeedForward) {
        log_network(self.preprocessor.spec, &self.preprocessor.network);
        let gib = ReplayCollector::gib(&self.config, self.preprocessor.spec);
        tracing::info!("a full replay takes {gib:.2} GiB");
        if self.device_frames.is_some() {
            tracing::info!("the GPU keeps a copy of its frames");
        }
    }

    fn collect(
        &mut self,
        network: &FeedForward,
        BatchContext { update, rng, .. }: BatchContext,
    ) -> Result<Transitions> {
        let online = network.valid();
        self.play(&online, update, rng)?;
        let config = &self.config;
        if config.target_interval > 0 && update.is_multiple_of(config.target_interval) {
            self.target = Some(online);
        }

        let buffer = &self.collector.buffer;
        let (batch, discounts): (Vec<Transition>, Vec<f32>) = match config.buffer_size {
            0 => buffer.newest().take(config.trainer.batch).map(|first| self.n_step(first)).unzip(),
            _ => (0..config.trainer.batch).map(|_| self.n_step(buffer.sample(rng))).unzip(),
        };
        let column = |value: fn(&Transition) -> f32| batch.iter().map(value).collect();
        let columns = [
            column(|step| step.a_t as f32),
            column(|step| step.r_t),
            discounts,
            column(|step| step.a_next as f32),
        ];
        let host = host_of(&self.preprocessor.device);
        let [a_t, r_t, discount_t, a_next] = columns.map(|column| upload_rows(column, batch.len(), &host));
        let last_frames = batch.iter().map(|step| step.t).chain(batch.iter().map(|step| step.next));
        let observations = self.observations(&Vec::from_iter(last_frames));
        let target_network = self.target.clone().map(Parameters);
        Ok(Transitions { observations, a_t, r_t, discount_t, a_next, target_network })
    }

    fn loss(&self, network: &FeedForward, batch: Transitions) -> Tensor<1> {
        batch.loss(network, &self.config, self.observer())
    }

    fn backward(&self, network: &FeedForward, batch: Transitions) -> Backward {
        let (config, observe) = (&self.config, self.observer());
        let loss = move |network: &_, batch: Transitions| batch.loss(network, config, &observe);
        Backward::replayed(&self.backward, network, batch, loss)
    }

    fn take_stats(&mut self) -> Stats {
        std::mem::take(&mut self.collector.envs.stats)
    }

    fn metric(&self) -> Metric {
        self.evaluator.metric()
    }

    fn score(&self, network: &FeedForward, _: HeldOut) -> Result<f64> {
        self.evaluator.validate(&mut self.test_policy(network))
    }

    fn evaluate(
        &self,
        network: &FeedForward,
        HeldOut { seed, .. }: HeldOut,
        trace: &mut GazeTrace,
    ) -> Result<Evaluation> {
        let envs = &mut self.evaluator.test_envs(seed)?;
        let mut evaluation = self.evaluator.evaluate(envs, &mut self.test_policy(network), trace)?;
        evaluation.multiply_adds = Some(network.multiply_adds());
        // SARSA learns the values of the policy that explores.
        if self.config.td_target == TdTarget::Sarsa {
            let mut exploring = self.preprocessor.policy(network, self.config.exploration.at_end());
            let score = self.evaluator.test(envs, &mut exploring)?;
            evaluation.details.insert(format!("exploring_{}", self.metric().name), score);
        }
        Ok(evaluation)
    }

    fn draw_episodes(&self, network: &FeedForward, count: usize) -> Result<Vec<EpisodeVideo>> {
        self.evaluator.videos(&mut self.test_policy(network), count)
    }

    fn save(&self, state: &mut TrainState) {
        self.collector.save(state);
        state.put_section(TARGET, self.target.as_ref().map(state_dict::save).unwrap_or_default());
    }

    fn restore(&mut self, state: &mut TrainState) -> Result<()> {
        let weights = state.take_section(TARGET);
        if !weights.is_empty() {
            self.target = Some(self.preprocessor.load(weights)?);
        }
        self.collector.restore(state)
    }
}
