//! The on-policy learner as a task: it plays a rollout, then makes an update on each minibatch of each epoch.

use std::marker::PhantomData;

use anyhow::Result;
use foveate_env::rng::{Purpose, keyed_rng};
use foveate_models::networks::Policy;
use foveate_models::ops::Replay;
use rand::seq::SliceRandom;

use super::actor::Actor;
use super::collector::RolloutCollector;
use super::config::PpoConfig;
use super::minibatch::Minibatch;
use super::network::PolicyNetwork;
use super::objective;
use super::player::PolicyPlayer;
use super::rollout::Rollout;
use crate::report::EpisodeVideo;
use crate::tasks::agent::Gaze;
use crate::tasks::footprint::require_memory;
use crate::tasks::games::{Evaluator, GameEnvs, action_work, update_work};
use crate::train::TrainerConfig;
use crate::train::{
    Backward, BatchContext, Budget, Columns, Evaluation, Experiment, GazeTrace, Metric, Setup, Stats, Task,
    TrainState, Trainer,
};
use crate::train::{HeldOut, TaskConfig};
use crate::work::Work;
use burn::prelude::*;
use foveate_env::data::DataRecord;
use foveate_env::data::video::Frame;

/// The checkpoint's sections.
const COLLECTOR: &str = "collector";
const ROLLOUT: &str = "rollout";

impl TaskConfig for PpoConfig {
    fn trainer(&self) -> &TrainerConfig {
        &self.trainer
    }

    fn build(&self, seed: u64, setup: &Setup, data: &mut DataRecord) -> Result<Box<dyn Experiment>> {
        let envs = GameEnvs::of_run(&self.env, setup, seed, Purpose::Train, data)?;
        let network = PolicyNetwork::new(self, envs.spec(), &setup.device)?;
        match network.clone() {
            PolicyNetwork::Ram(sizes) => {
                let task = Ppo::new(envs, self.clone(), network, setup)?;
                Trainer::boxed(task, |rng, device| sizes.init(rng, device), &self.trainer, seed, setup)
            }
            PolicyNetwork::Planes(sizes) => {
                let task = Ppo::new(envs, self.clone(), network, setup)?;
                Trainer::boxed(task, |rng, device| sizes.init(rng, device), &self.trainer, seed, setup)
            }
        }
    }

    fn training_work(&self) -> Work {
        let (forward, rows) = (self.arithmetic(), self.rollout_size() / self.minibatches());
        let playing = action_work(forward, self.env.num_envs) * self.rollout_length as f64;
        let learning = update_work(&self.trainer, forward, rows) * self.updates_per_rollout() as f64;
        let per_round = if self.plays_whole_episodes() { self.env.num_envs } else { self.rollout_size() };
        (playing + learning) * (self.trainer.budget as f64 / per_round as f64)
    }

    fn plain_examples(&self) -> Option<&'static [&'static str]> {
        self.plays_whole_episodes().then_some(&[])
    }
}

struct Ppo<P> {
    config: PpoConfig,
    network: PolicyNetwork,
    collector: RolloutCollector,
    evaluator: Evaluator,
    /// Until its last minibatch has been learnt from.
    rollout: Option<Rollout>,
    replay: Replay<Backward>,
    policy: PhantomData<P>,
}

impl<P: Policy> Ppo<P> {
    fn new(envs: GameEnvs, config: PpoConfig, network: PolicyNetwork, setup: &Setup) -> Result<Self> {
        let actor = Actor::new(&config, envs.spec(), &network, &setup.device);
        require_memory(
            "`ppo.rollout` steps of `env.copies` games",
            config.rollout_size() * actor.sensor.inputs,
        )?;
        Ok(Self {
            evaluator: Evaluator::new(&envs, config.trainer.eval, setup),
            collector: RolloutCollector::new(envs, actor, &config),
            config,
            network,
            rollout: None,
            replay: Replay::lending(&setup.device),
            policy: PhantomData,
        })
    }

    fn player(&self, policy: &P, gaze: Gaze) -> PolicyPlayer<P> {
        PolicyPlayer::new(policy, Actor { gaze, ..self.collector.actor.clone() })
    }

    /// The steps that `update` learns from, and how many sequences they form. A recurrent policy's stay whole.
    fn minibatch(
        &mut self,
        policy: &P,
        BatchContext { update, examples, rng, progress, .. }: BatchContext,
    ) -> Result<(Rollout, usize)> {
        if self.config.plays_whole_episodes() {
            let policy = policy.valid();
            self.collector.start(&policy, examples)?;
            return Ok((self.collector.collect(&policy, progress, rng)?, examples.len()));
        }
        let mut rollout = match self.rollout.take() {
            Some(rollout) => rollout,
            None => self.collector.collect(&policy.valid(), progress, rng)?,
        };
        let minibatches = self.config.minibatches();
        let (epoch, index) = (update / minibatches as u64, (update % minibatches as u64) as usize);
        let count = self.config.sequences();
        let mut order = Vec::from_iter(0..count);
        order.shuffle(&mut keyed_rng(self.collector.envs.seed, Purpose::Shuffle, epoch));
        let chosen = &order[index * count / minibatches..(index + 1) * count / minibatches];
        let steps = rollout.select(chosen, count);
        self.rollout =
            Some(rollout).filter(|_| !(update + 1).is_multiple_of(self.config.updates_per_rollout()));
        Ok((steps, chosen.len()))
    }
}

impl<P: Policy + Sync + 'static> Task for Ppo<P> {
    type Model = P;
    type Batch = Minibatch;

    fn budget(&self) -> Option<Budget> {
        let per_round = self.config.rollout_size() as u64;
        let updates_per_round = self.config.updates_per_rollout();
        let updates = self.config.trainer.budget.div_ceil(per_round) * updates_per_round;
        (!self.config.plays_whole_episodes()).then_some(Budget {
            updates,
            per_round,
            updates_per_round,
            warm_up: 0,
        })
    }

    fn log_start(&self, _: &P) {
        self.network.log(self.collector.envs.spec(), self.collector.actor.sensor.eye);
    }

    fn collect(&mut self, policy: &P, context: BatchContext) -> Result<Minibatch> {
        let (steps, sequences) = self.minibatch(policy, context)?;
        Ok(Minibatch::upload(steps, sequences, &self.collector.actor.host))
    }

    fn loss(&self, policy: &P, steps: Minibatch) -> Tensor<1> {
        objective::loss(steps.unroll(policy), steps, &self.config)
    }

    fn backward(&self, policy: &P, steps: Minibatch) -> Backward {
        let config = &self.config;
        let loss = |policy: &P, steps: Minibatch| objective::loss(steps.unroll(policy), steps, config);
        Backward::replayed(&self.replay, policy, steps, loss)
    }

    fn take_stats(&mut self) -> Stats {
        std::mem::take(&mut self.collector.envs.stats)
    }

    fn metric(&self) -> Metric {
        self.evaluator.metric()
    }

    fn score(&self, policy: &P, _: HeldOut) -> Result<f64> {
        self.evaluator.validate(&mut self.player(policy, self.config.gaze.chooser))
    }

    fn evaluate(
        &self,
        policy: &P,
        HeldOut { seed, .. }: HeldOut,
        trace: &mut GazeTrace,
    ) -> Result<Evaluation> {
        let envs = &mut self.evaluator.test_envs(seed)?;
        let mut evaluation =
            self.evaluator.evaluate(envs, &mut self.player(policy, self.config.gaze.chooser), trace)?;
        evaluation.multiply_adds = Some(policy.multiply_adds_per_step());
        if self.collector.actor.sensor.eye.is_some() {
            evaluation.pixels_per_step = Some(self.collector.actor.sensor.pixels_per_step());
            for (name, gaze) in [("fixed_gaze", Gaze::Fixed), ("random_gaze", Gaze::Random)] {
                let is_own = gaze == self.config.gaze.chooser;
                let score = if is_own {
                    evaluation.score
                } else {
                    self.evaluator.test(envs, &mut self.player(policy, gaze))?
                };
                evaluation.baselines.insert(name.to_owned(), score);
            }
        }
        Ok(evaluation)
    }

    fn draw_episodes(&self, policy: &P, count: usize) -> Result<Vec<EpisodeVideo>> {
        self.evaluator.videos(&mut self.player(policy, self.config.gaze.chooser), count)
    }

    fn draw_gazes(&self, policy: &P) -> Result<Vec<(String, Frame)>> {
        let draw = |_| self.evaluator.draw_gazes(&mut self.player(policy, self.config.gaze.chooser));
        self.collector.actor.sensor.eye.map_or(Ok(Vec::new()), draw)
    }

    fn save(&self, state: &mut TrainState) {
        self.collector.actor.sensor.normaliser.save(&mut state.weights);
        if !self.config.plays_whole_episodes() {
            state.put_section(COLLECTOR, self.collector.save());
            state.put_section(ROLLOUT, self.rollout.clone().map(Rollout::save).unwrap_or_default());
        }
    }

    fn restore(&mut self, state: &mut TrainState) -> Result<()> {
        self.collector.actor.sensor.normaliser.restore(&mut state.weights)?;
        let [collector, rollout] = [COLLECTOR, ROLLOUT].map(|name| state.take_section(name));
        self.rollout = (!rollout.is_empty()).then(|| Rollout::restore(rollout)).transpose()?;
        if collector.is_empty() { Ok(()) } else { self.collector.restore(&collector) }
    }
}
