//! DQN as a task: it plays a few steps, then learns from a batch of the replay buffer.

use std::cell::RefCell;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::games::Transition;
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::nn::loss::huber;
use foveate_models::nn::state_dict;
use foveate_models::ops::{indices, upload};
use foveate_models::policy::FeedForward;
use foveate_models::rl::td_error;

use super::collector::ReplayCollector;
use super::evaluator::DqnEvaluator;
use super::policy::{BehaviourPolicy, Preprocessor, scripted_baselines};
use super::time_limit::{EnvRole, TimeLimit};
use crate::config::{DqnConfig, GameSource, Loss, TdTarget, TrainerConfig};
use crate::report::EpisodeVideo;
use crate::train::{
    BatchContext, Budget, Evaluation, Experiment, Metric, Setup, StopFlag, Task, Tracer, TrainState, Trainer,
};

/// The checkpoint's section for the target network.
const TARGET: &str = "target";

/// An experiment that learns on `envs`.
pub(crate) fn build(
    envs: TimeLimit,
    config: DqnConfig,
    trainer: &TrainerConfig,
    seed: u64,
    setup: &Setup,
) -> Result<Box<dyn Experiment>> {
    let preprocessor = Preprocessor::new(envs.spec(), &config, &setup.device)?;
    let network = preprocessor.network.clone();
    let collector = ReplayCollector::new(envs, &config)?;
    let task = Dqn {
        config,
        seed,
        preprocessor,
        collector,
        target: None,
        validation_envs: RefCell::default(),
        stop: setup.stop.clone(),
    };
    Trainer::boxed(task, |rng, device| network.init(rng, device), trainer, seed, setup)
}

struct Dqn {
    config: DqnConfig,
    seed: u64,
    preprocessor: Preprocessor,
    collector: ReplayCollector,
    target: Option<FeedForward>,
    /// Kept open, since a Python worker takes a second to start.
    validation_envs: RefCell<Option<TimeLimit>>,
    stop: StopFlag,
}

impl Dqn {
    fn evaluator<'a>(
        &'a self,
        envs: &'a mut TimeLimit,
        seed: u64,
        purpose: Purpose,
        episodes: usize,
    ) -> DqnEvaluator<'a> {
        DqnEvaluator { envs, preprocessor: &self.preprocessor, seed, purpose, episodes, stop: &self.stop }
    }

    fn test_policy<'a>(&self, network: &'a FeedForward) -> BehaviourPolicy<'a> {
        BehaviourPolicy::Agent(network, self.config.exploration.in_tests())
    }
}

impl Task for Dqn {
    type Model = FeedForward;

    fn budget(&self) -> Option<Budget> {
        let DqnConfig { total_steps, learning_starts, train_interval, .. } = self.config;
        let updates = (total_steps - learning_starts) / train_interval;
        Some(Budget { updates, per_update: train_interval, warm_up: learning_starts })
    }

    fn log_start(&self, _: &FeedForward) {
        let gib = ReplayCollector::gib(&self.config, self.preprocessor.spec);
        tracing::info!("a full replay takes {gib:.2} GiB");
    }

    fn collect(&mut self, network: &FeedForward, update: u64, rng: &mut KeyedRng) -> Result<()> {
        let DqnConfig { train_interval, target_interval, exploration, .. } = self.config;
        let online = network.valid();
        let policy = BehaviourPolicy::Agent(&online, exploration.after(update * train_interval));
        while !self.collector.is_ready() {
            self.stop.check()?;
            self.collector.step(&self.preprocessor, policy, rng)?;
        }
        let vector_steps = |updates: u64| updates * train_interval / self.config.env.num_envs as u64;
        for _ in vector_steps(update)..vector_steps(update + 1) {
            self.collector.step(&self.preprocessor, policy, rng)?;
        }
        if target_interval > 0 && update.is_multiple_of(target_interval) {
            self.target = Some(online);
        }
        Ok(())
    }

    fn loss(&mut self, network: &FeedForward, BatchContext { rng, .. }: BatchContext) -> Result<Tensor<1>> {
        let config = &self.config;
        let device = &self.preprocessor.device;
        let buffer = &self.collector.buffer;
        let batch: Vec<Transition> = match config.buffer_size {
            0 => buffer.newest().take(config.batch).collect(),
            _ => (0..config.batch).map(|_| buffer.sample(rng)).collect(),
        };
        let column = |value: &dyn Fn(&Transition) -> f32| {
            upload(batch.iter().map(value).collect(), [batch.len(), 1], device)
        };
        let actions =
            |action: fn(&Transition) -> usize| indices(batch.iter().map(action), device).unsqueeze_dim(1);
        let o_t = self.preprocessor.upload(batch.iter().map(|step| buffer.stack(step.t)));
        let o_next = self.preprocessor.upload(batch.iter().map(|step| buffer.stack(step.next)));
        let a_t = actions(|step| step.a_t);
        let r_t = column(&|step| if config.clip_reward { step.r_t.clamp(-1.0, 1.0) } else { step.r_t });
        let discount_t = column(&|step| if step.terminal { 0.0 } else { config.discount });

        let online = network.valid();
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
            Loss::Squared => errors.square().mean(),
        })
    }

    fn metric(&self) -> Metric {
        if self.config.env.game == GameSource::Catch { Metric::CATCH_RATE } else { Metric::RETURN }
    }

    fn validate(&self, network: &FeedForward) -> Result<f64> {
        let mut envs = self
            .validation_envs
            .take()
            .map_or_else(|| TimeLimit::open(&self.config.env, EnvRole::Evaluation), Ok)?;
        let episodes = self.config.eval.validation_episodes;
        let mut evaluator = self.evaluator(&mut envs, self.seed, Purpose::Validation, episodes);
        let score = evaluator.run(self.test_policy(network))?.mean_return;
        self.validation_envs.replace(Some(envs));
        Ok(score)
    }

    fn evaluate(&self, network: &FeedForward, seed: u64, _: &mut Tracer) -> Result<Evaluation> {
        let config = &self.config;
        let mut envs = TimeLimit::open(&config.env, EnvRole::Evaluation)?;
        let mut evaluator = self.evaluator(&mut envs, seed, Purpose::Test, config.eval.test_episodes);
        let stats = evaluator.run(self.test_policy(network))?;
        let mut evaluation = Evaluation::new(self.metric(), stats.mean_return, config.eval.test_episodes);
        evaluation.details = stats.events_per_episode;
        // SARSA learns the values of the policy that explores.
        if config.td_target == TdTarget::Sarsa {
            let exploring = evaluator.run(BehaviourPolicy::Agent(network, config.exploration.at_end()))?;
            evaluation.details.insert(format!("exploring_{}", self.metric().name), exploring.mean_return);
        }
        let scripted = scripted_baselines(&config.env.game)
            .iter()
            .map(|&(name, script)| (name, BehaviourPolicy::Script(script)));
        for (name, policy) in scripted.chain([("random", BehaviourPolicy::Random)]) {
            evaluation.baselines.insert(name.to_owned(), evaluator.run(policy)?.mean_return);
        }
        Ok(evaluation)
    }

    fn videos(&self, network: &FeedForward, count: usize) -> Result<Vec<EpisodeVideo>> {
        let mut envs = TimeLimit::open(&self.config.env, EnvRole::Rendering)?;
        self.evaluator(&mut envs, self.seed, Purpose::Test, count).record(self.test_policy(network))
    }

    fn save(&self, state: &mut TrainState) {
        self.collector.save(state);
        state.put_section(TARGET, self.target.as_ref().map(state_dict::save).unwrap_or_default());
    }

    fn restore(&mut self, state: &mut TrainState) -> Result<()> {
        let weights = state.take_section(TARGET);
        if !weights.is_empty() {
            let Preprocessor { network, device, .. } = &self.preprocessor;
            let target = network.init(&mut keyed_rng(0, Purpose::Weights, 0), device);
            self.target = Some(state_dict::load(target, weights)?);
        }
        self.collector.restore(state)
    }
}
