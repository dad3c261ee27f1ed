//! The keys of DQN.

use anyhow::Result;
use foveate_env::games::Exploration;
use serde::{Deserialize, Serialize};

use crate::error::require;
use crate::keys::Keys;
use crate::tasks::agent::read_discount;
use crate::tasks::games::{EnvConfig, NetworkConfig};
use crate::train::{MAX_COUNT, TrainerConfig};

/// Its steps count over all environments.
#[derive(Clone)]
pub(crate) struct DqnConfig {
    pub(crate) trainer: TrainerConfig,
    pub(super) env: EnvConfig,
    pub(super) network: NetworkConfig,
    /// The steps before the first update.
    pub(super) learning_starts: u64,
    pub(super) train_interval: u64,
    pub(super) target_interval: u64,
    pub(super) buffer_size: usize,
    pub(super) discount: f32,
    pub(super) n_step: usize,
    pub(super) td_target: TdTarget,
    pub(super) double: bool,
    pub(super) loss: Loss,
    pub(super) clip_reward: bool,
    pub(super) exploration: ExplorationSchedule,
}

/// Which action's value in the next state a target takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum TdTarget {
    /// The best action's.
    QLearning,
    /// The chosen action's.
    Sarsa,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Loss {
    Huber,
    /// It heeds rare large errors, such as a game's end where values are high.
    Squared,
}

impl DqnConfig {
    pub(super) fn read(keys: &mut Keys) -> Result<Self> {
        let (env, trainer) = EnvConfig::read(keys)?;
        let buffer_size = keys.training("dqn.replay", 0, ..).means(
            "The frames that the replay keeps, within 16 GiB. At 0 it learns from the newest steps alone.",
        )?;
        let start =
            keys.training("dqn.start", 0, 0..=10_000_000).means("The steps before the first update.")?;
        let config = Self {
            trainer,
            env,
            network: NetworkConfig::read(keys)?,
            learning_starts: (buffer_size as u64).min(start),
            train_interval: keys.training("dqn.every", 0, 1..=10_000).means("The steps between updates.")?,
            target_interval: keys
                .training("dqn.target_every", 0, ..)
                .means("The updates between copies to the target network. At 0 there is none.")?,
            buffer_size,
            discount: read_discount(keys)?,
            n_step: keys
                .training("dqn.n_step", 1, 1..=100)
                .means("The rewards in a target, before it bootstraps.")?,
            td_target: keys
                .key("dqn.backup", TdTarget::QLearning, ..)
                .means("A target takes the best next action (`q-learning`), or the chosen one (`sarsa`).")?,
            double: keys
                .training("dqn.double", false, ..)
                .means("Whether the online network picks the best next action.")?,
            loss: keys
                .training("dqn.loss", Loss::Huber, ..)
                .means("The loss on the error of a value: `huber` or `squared`.")?,
            clip_reward: keys
                .training("dqn.clip_reward", false, ..)
                .means("Whether rewards are clipped to ±1, for learning only.")?,
            exploration: ExplorationSchedule::read(keys)?,
        };
        keys.unused_if(buffer_size == 0, "`dqn.replay` is 0", "dqn.start");
        keys.unused_if(config.td_target == TdTarget::Sarsa, "`dqn.backup` is sarsa", "dqn.double");
        keys.unused_if(config.target_interval == 0, "`dqn.target_every` is 0", "dqn.double");
        let (steps, start) = (config.trainer.budget, config.learning_starts);
        require!(
            steps >= start + config.train_interval,
            "`train.steps` is {steps}, which ends before learning begins at `dqn.start` = {start}"
        );
        Ok(config)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Explore {
    Epsilon,
    Softmax,
}

/// ε or the temperature, which falls linearly over `steps`.
#[derive(Clone, Copy)]
pub(super) struct ExplorationSchedule {
    kind: Explore,
    start: f64,
    end: f64,
    steps: u64,
    test: f64,
}

impl ExplorationSchedule {
    fn read(keys: &mut Keys) -> Result<Self> {
        let kind = keys
            .key("dqn.explore", Explore::Epsilon, ..)
            .means("How it explores: `epsilon`-greedy, or by a `softmax`, whose temperature may exceed 1.")?;
        let amounts = 0.0..=if kind == Explore::Epsilon { 1.0 } else { 1e6 };
        Ok(Self {
            kind,
            start: keys
                .training("dqn.explore_from", 0.0, amounts.clone())
                .means("The ε or the temperature at the start.")?,
            end: keys
                .key("dqn.explore_to", 0.0, amounts.clone())
                .means("The ε or the temperature that it falls to.")?,
            steps: keys
                .training("dqn.explore_steps", 0, 1..=MAX_COUNT)
                .means("The steps over which it falls.")?,
            test: keys.key("dqn.explore_test", 0.0, amounts).means("The ε or the temperature in tests.")?,
        })
    }

    /// It goes by steps and not by the budget, so that extending a run does not restart it.
    pub(super) fn after(self, steps: u64) -> Exploration {
        self.with_amount(self.amount_after(steps))
    }

    pub(super) fn amount_after(self, steps: u64) -> f64 {
        let progress = (steps as f64 / self.steps as f64).min(1.0);
        self.start + progress * (self.end - self.start)
    }

    pub(super) fn at_end(self) -> Exploration {
        self.with_amount(self.end)
    }

    pub(super) fn in_tests(self) -> Exploration {
        self.with_amount(self.test)
    }

    fn with_amount(self, amount: f64) -> Exploration {
        match self.kind {
            Explore::Epsilon => Exploration::Epsilon(amount),
            Explore::Softmax => Exploration::Softmax(amount),
        }
    }
}
