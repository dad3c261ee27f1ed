//! DQN as a task: it plays a few steps, then learns from a batch of the replay buffer.

use anyhow::Result;
use burn::prelude::*;
use foveate_env::games::Transition;
use foveate_env::rng::KeyedRng;
use foveate_models::nn::loss::huber;
use foveate_models::nn::state_dict;
use foveate_models::ops::{indices, mean, upload};
use foveate_models::policy::FeedForward;
use foveate_models::rl::td_error;

use super::collector::ReplayCollector;
#[cfg(feature = "wgpu")]
use super::device_frames::DeviceFrames;
use super::policy::{BehaviourPolicy, Preprocessor};
use crate::algorithms::games::{Evaluator, GameEnvs, log_network};
use crate::config::{DqnConfig, Loss, TdTarget, TrainerConfig};
use crate::report::EpisodeVideo;
use crate::train::{
    BatchContext, Budget, Evaluation, Experiment, Metric, Setup, Stats, StopFlag, Task, Tracer, TrainState,
    Trainer,
};

/// The checkpoint's section for the target network.
const TARGET: &str = "target";

/// An experiment that learns on `envs`.
pub(crate) fn build(
    envs: GameEnvs,
    config: DqnConfig,
    trainer: &TrainerConfig,
    setup: &Setup,
) -> Result<Box<dyn Experiment>> {
    let seed = envs.seed;
    let preprocessor = Preprocessor::new(envs.spec(), &config, &setup.device)?;
    let network = preprocessor.network.clone();
    let task = Dqn {
        collector: ReplayCollector::new(envs, &config)?,
        #[cfg(feature = "wgpu")]
        device_frames: DeviceFrames::new(
            super::collector::capacity(&config),
            preprocessor.spec,
            &setup.device,
        ),
        evaluator: Evaluator::new(&config.env, config.eval, seed, setup),
        config,
        preprocessor,
        target: None,
        stop: setup.stop.clone(),
    };
    Trainer::boxed(task, |rng, device| network.init(rng, device), trainer, seed, setup)
}

struct Dqn {
    config: DqnConfig,
    preprocessor: Preprocessor,
    collector: ReplayCollector,
    #[cfg(feature = "wgpu")]
    device_frames: Option<DeviceFrames>,
    evaluator: Evaluator,
    target: Option<FeedForward>,
    stop: StopFlag,
}

impl Dqn {
    fn test_policy(&self, network: &FeedForward) -> BehaviourPolicy {
        self.preprocessor.policy(network, self.config.exploration.in_tests())
    }

    /// Plays the steps that are due before `update`. The games take the last of them while it is computed.
    fn collect(&mut self, online: &FeedForward, update: u64, rng: &mut KeyedRng) -> Result<()> {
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

    /// The stacks of the replay that end with the frames `last`.
    fn observations(&mut self, last: impl ExactSizeIterator<Item = u64>) -> Tensor<4> {
        let buffer = &self.collector.buffer;
        #[cfg(feature = "wgpu")]
        if let Some(frames) = &mut self.device_frames {
            return self.preprocessor.stacked(frames.stacks(buffer, last));
        }
        self.preprocessor.upload(last.map(|t| buffer.stack(t)))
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

    fn budget(&self) -> Option<Budget> {
        let DqnConfig { total_steps, learning_starts, train_interval, .. } = self.config;
        let updates = (total_steps - learning_starts) / train_interval;
        Some(Budget { updates, per_round: train_interval, updates_per_round: 1, warm_up: learning_starts })
    }

    fn log_start(&self, _: &FeedForward) {
        log_network(self.preprocessor.spec, &self.preprocessor.network);
        let gib = ReplayCollector::gib(&self.config, self.preprocessor.spec);
        tracing::info!("a full replay takes {gib:.2} GiB");
        #[cfg(feature = "wgpu")]
        if self.device_frames.is_some() {
            tracing::info!("the GPU keeps a copy of its frames");
        }
    }

    fn loss(
        &mut self,
        network: &FeedForward,
        BatchContext { update, rng, .. }: BatchContext,
    ) -> Result<Tensor<1>> {
        let online = network.valid();
        self.collect(&online, update, rng)?;
        let config = &self.config;
        if config.target_interval > 0 && update.is_multiple_of(config.target_interval) {
            self.target = Some(online.clone());
        }

        let buffer = &self.collector.buffer;
        let (batch, discounts): (Vec<Transition>, Vec<f32>) = match config.buffer_size {
            0 => buffer.newest().take(config.batch).map(|first| self.n_step(first)).unzip(),
            _ => (0..config.batch).map(|_| self.n_step(buffer.sample(rng))).unzip(),
        };
        let o_t = self.observations(batch.iter().map(|step| step.t));
        let o_next = self.observations(batch.iter().map(|step| step.next));
        let (config, device) = (&self.config, &self.preprocessor.device);
        let actions =
            |action: fn(&Transition) -> usize| indices(batch.iter().map(action), device).unsqueeze_dim(1);
        let a_t = actions(|step| step.a_t);
        let r_t = upload(batch.iter().map(|step| step.r_t).collect(), [batch.len(), 1], device);
        let discount_t = upload(discounts, [batch.len(), 1], device);

        let q_t = network.forward(o_t); // [B, actions]
        let q_next = self.target.as_ref().unwrap_or(&online).forward(o_next.clone());
        let q_next = match config.td_target {
            TdTarget::Sarsa => q_next.gather(1, actions(|step| step.a_next)),
            // Double DQN (van Hasselt et al. 2016).
            TdTarget::QLearning if config.double => q_next.gather(1, online.forward(o_next).argmax(1)),
            TdTarget::QLearning => q_next,
        };
        let errors = td_error(q_t, a_t, r_t, discount_t, q_next);
        Ok(match config.loss {
            Loss::Huber => huber(errors),
            Loss::Squared => mean(errors.square()),
        })
    }

    fn take_stats(&mut self) -> Stats {
        std::mem::take(&mut self.collector.envs.stats)
    }

    fn metric(&self) -> Metric {
        self.evaluator.metric()
    }

    fn validate(&self, network: &FeedForward) -> Result<f64> {
        self.evaluator.validate(&mut self.test_policy(network))
    }

    fn evaluate(&self, network: &FeedForward, seed: u64, _: &mut Tracer) -> Result<Evaluation> {
        let envs = &mut self.evaluator.test_envs(seed)?;
        let mut evaluation = self.evaluator.evaluate(envs, &mut self.test_policy(network))?;
        evaluation.multiply_adds = Some(network.multiply_adds());
        // SARSA learns the values of the policy that explores.
        if self.config.td_target == TdTarget::Sarsa {
            let mut exploring = self.preprocessor.policy(network, self.config.exploration.at_end());
            let score = self.evaluator.test(envs, &mut exploring)?;
            evaluation.details.insert(format!("exploring_{}", self.metric().name), score);
        }
        Ok(evaluation)
    }

    fn videos(&self, network: &FeedForward, count: usize) -> Result<Vec<EpisodeVideo>> {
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
