//! The section `[dqn]`.

use foveate_env::games::Exploration;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DqnSection {
    pub(crate) backup: TdTarget,
    pub(crate) double: bool,
    pub(crate) loss: Loss,
    pub(crate) replay: usize,
    pub(crate) start: u64,
    pub(crate) every: u64,
    pub(crate) target_every: u64,
    pub(crate) clip_reward: bool,
    pub(crate) explore: Explore,
    pub(crate) explore_from: f64,
    pub(crate) explore_to: f64,
    pub(crate) explore_steps: u64,
    pub(crate) explore_test: f64,
}

/// Which action's value in the next state a target takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum TdTarget {
    /// The best.
    #[default]
    QLearning,
    /// The one that was chosen.
    Sarsa,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Loss {
    #[default]
    Huber,
    /// It heeds rare large errors, such as a game's end where values are high.
    Squared,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Explore {
    #[default]
    Epsilon,
    Softmax,
}

impl DqnSection {
    /// The steps before the first update.
    pub(crate) fn warm_up(&self) -> u64 {
        self.start.min(self.replay as u64)
    }

    /// `amount` is ε or the temperature.
    pub(crate) fn exploration(&self, amount: f64) -> Exploration {
        match self.explore {
            Explore::Epsilon => Exploration::Epsilon(amount),
            Explore::Softmax => Exploration::Softmax(amount),
        }
    }

    /// It goes by steps and not by the budget, so that extending a run does not restart it.
    pub(crate) fn exploration_after(&self, steps: u64) -> Exploration {
        let gone = (steps as f64 / self.explore_steps as f64).min(1.0);
        self.exploration(self.explore_from + gone * (self.explore_to - self.explore_from))
    }
}
