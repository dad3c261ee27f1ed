//! One learner for the Q-network, the SARSA network and DQN (Mnih et al. 2013, 2015).

mod collector;
mod evaluator;
mod policy;
pub(crate) mod time_limit;

use std::cell::RefCell;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::games::Transition;
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::nn::state_dict;
use foveate_models::ops::indices;
use foveate_models::policy::FeedForward;
use foveate_models::rl;

use crate::config::{GameName, Loss, Settings, TdTarget};
use crate::train::{
    BatchContext, Budget, EpisodeVideo, Evaluation, Student, Task, Tracer, TrainState, Trainer,
};
use collector::ReplayCollector;
use evaluator::DqnEvaluator;
use policy::{BehaviourPolicy, Preprocessor};
use time_limit::TimeLimit;

/// A trainer that learns on `games`.
pub(crate) fn trainer(
    games: TimeLimit,
    settings: &Settings,
    seed: u64,
    device: &Device,
) -> Result<Box<dyn Student>> {
    let preprocessor = Preprocessor::new(games.spec(), settings, device)?;
    let task = Dqn {
        experience: ReplayCollector::new(games, settings)?,
        settings: settings.clone(),
        preprocessor,
        seed,
        target: None,
        validation_games: RefCell::default(),
    };
    Trainer::boxed(task, settings, seed, device)
}

struct Dqn {
    settings: Settings,
    seed: u64,
    preprocessor: Preprocessor,
    experience: ReplayCollector,
    target: Option<FeedForward>,
    /// Kept open, since a Python worker takes a second to start.
    validation_games: RefCell<Option<TimeLimit>>,
}

impl Dqn {
    /// Plays the steps that are due before `update`, and more while there is too little to learn from.
    fn play(&mut self, network: &FeedForward, update: u64, rng: &mut KeyedRng) -> Result<()> {
        let Settings { dqn, env, .. } = &self.settings;
        let behaviour = BehaviourPolicy::Agent(network, dqn.exploration_after(update * dqn.every));
        let rounds = |updates: u64| updates * dqn.every / env.copies as u64;
        while !self.experience.is_ready() {
            self.experience.play(&self.preprocessor, behaviour, rng)?;
        }
        (rounds(update)..rounds(update + 1))
            .try_for_each(|_| self.experience.play(&self.preprocessor, behaviour, rng))
    }

    fn exam<'a>(
        &'a self,
        games: &'a mut TimeLimit,
        seed: u64,
        purpose: Purpose,
        episodes: usize,
    ) -> DqnEvaluator<'a> {
        DqnEvaluator { games, preprocessor: &self.preprocessor, seed, purpose, episodes }
    }

    fn tested<'a>(&self, network: &'a FeedForward) -> BehaviourPolicy<'a> {
        BehaviourPolicy::Agent(network, self.settings.dqn.exploration(self.settings.dqn.explore_test))
    }
}

impl Task for Dqn {
    type Model = FeedForward;

    fn init(&self, rng: &mut KeyedRng, device: &Device) -> FeedForward {
        self.preprocessor.network.init(rng, device)
    }

    fn budget(&self) -> Option<Budget> {
        let Settings { dqn, train, .. } = &self.settings;
        let updates = (train.steps - dqn.warm_up()) / dqn.every;
        Some(Budget { updates, per_update: dqn.every, head_start: dqn.warm_up() })
    }

    fn log_path(&self, _: &FeedForward) {
        tracing::info!(
            "a full replay takes {:.2} GiB",
            ReplayCollector::gib(&self.settings, self.preprocessor.spec)
        );
    }

    fn examples(&self) -> Option<usize> {
        None
    }

    fn loss(
        &mut self,
        network: &FeedForward,
        BatchContext { update, rng, .. }: BatchContext,
    ) -> Result<Tensor<1>> {
        let online = network.valid();
        self.play(&online, update, rng)?;
        let (Settings { dqn, train, .. }, device) = (&self.settings, &self.preprocessor.device);
        if dqn.target_every > 0 && update.is_multiple_of(dqn.target_every) {
            self.target = Some(online.clone());
        }

        let replay = &self.experience.replay;
        let batch: Vec<Transition> = match dqn.replay {
            0 => replay.newest().take(train.batch).collect(),
            _ => (0..train.batch).map(|_| replay.sample(rng)).collect(),
        };
        let column = |value: &dyn Fn(&Transition) -> f32| {
            Tensor::from_data(TensorData::new(batch.iter().map(value).collect(), [batch.len(), 1]), device)
        };
        let actions =
            |action: fn(&Transition) -> usize| indices(batch.iter().map(action), device).unsqueeze_dim(1);
        let o_t = self.preprocessor.upload(batch.iter().map(|step| replay.stack(step.t)));
        let o_next = self.preprocessor.upload(batch.iter().map(|step| replay.stack(step.next)));
        let r_t = column(&|step| if dqn.clip_reward { step.r_t.clamp(-1.0, 1.0) } else { step.r_t });
        let discount_t = column(&|step| if step.terminal { 0.0 } else { train.discount as f32 });

        let (q_t, a_t) = (network.forward(o_t), actions(|step| step.a_t));
        let q_next = self.target.as_ref().unwrap_or(&online).forward(o_next.clone());
        let q_next = match dqn.backup {
            TdTarget::Sarsa => q_next.gather(1, actions(|step| step.a_next)),
            TdTarget::QLearning if dqn.double => q_next.gather(1, online.forward(o_next).argmax(1)),
            TdTarget::QLearning => q_next,
        };
        let errors = rl::q_learning(q_t, a_t, r_t, discount_t, q_next);
        Ok(match dqn.loss {
            Loss::Huber => rl::huber(errors),
            Loss::Squared => errors.square().mean(),
        })
    }

    fn metric(&self) -> &'static str {
        if self.settings.env.own_game() == Some(GameName::Catch) { "catch_rate" } else { "return" }
    }

    fn validate(&self, network: &FeedForward) -> Result<f64> {
        let mut games =
            self.validation_games.take().map_or_else(|| TimeLimit::open(&self.settings.env), Ok)?;
        let mut exam = self.exam(&mut games, self.seed, Purpose::Validation, self.settings.eval.validation);
        let score = exam.score(self.tested(network))?.0;
        self.validation_games.replace(Some(games));
        Ok(score)
    }

    fn evaluate(&self, network: &FeedForward, seed: u64, _: &mut Tracer) -> Result<Evaluation> {
        let (Settings { dqn, env, eval, .. }, mut games) =
            (&self.settings, TimeLimit::open(&self.settings.env)?);
        let mut exam = self.exam(&mut games, seed, Purpose::Test, eval.episodes);
        let (score, details) = exam.score(self.tested(network))?;
        let mut evaluation = Evaluation { details, ..Evaluation::new(self.metric(), score, eval.episodes) };
        if dqn.backup == TdTarget::Sarsa {
            let exploring = exam.score(BehaviourPolicy::Agent(network, dqn.exploration(dqn.explore_to)))?.0;
            evaluation.details.insert(format!("exploring_{}", self.metric()), exploring);
        }
        let scripted =
            time_limit::scripts(env).iter().map(|&(name, script)| (name, BehaviourPolicy::Script(script)));
        for (name, behaviour) in scripted.chain([("random", BehaviourPolicy::Random)]) {
            evaluation.baselines.insert(name.to_owned(), exam.score(behaviour)?.0);
        }
        Ok(evaluation)
    }

    fn films(&self, network: &FeedForward, count: usize) -> Result<Vec<EpisodeVideo>> {
        let mut games = TimeLimit::open_to_film(&self.settings.env)?;
        self.exam(&mut games, self.seed, Purpose::Test, count).films(self.tested(network))
    }

    fn save(&self, state: &mut TrainState) {
        self.experience.save(state);
        state.target = self.target.as_ref().map(state_dict::save).unwrap_or_default();
    }

    fn restore(&mut self, state: &mut TrainState) -> Result<()> {
        if !state.target.is_empty() {
            let blank = self.init(&mut keyed_rng(0, Purpose::Weights, 0), &self.preprocessor.device);
            self.target = Some(state_dict::load(blank, std::mem::take(&mut state.target))?);
        }
        self.experience.restore(state)
    }
}

#[cfg(test)]
mod tests;
