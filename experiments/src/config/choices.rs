//! The values of the keys that take one of a few words.

use serde::{Deserialize, Serialize};

/// `task`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum TaskKind {
    Track,
    Digits,
    Svhn,
    Images,
    /// A folder at its own resolution, through a pretrained encoder.
    Photos,
    Megapixel,
    Catch,
    /// Value-based learning on whole frames.
    Dqn,
    /// Tracking in a world that a program brings.
    Custom,
    /// Tracking in real videos.
    Video,
    /// On-policy learning in any game, with or without a retina.
    Ppo,
}

impl TaskKind {
    pub(super) fn tracks(self) -> bool {
        matches!(self, Self::Track | Self::Custom)
    }

    /// Whether it plays any game, for a budget of steps.
    pub(super) fn counts_steps(self) -> bool {
        matches!(self, Self::Dqn | Self::Ppo)
    }

    pub(super) fn classifies(self) -> bool {
        matches!(self, Self::Digits | Self::Svhn | Self::Images)
    }

    pub(super) fn has_encoder(self) -> bool {
        matches!(self, Self::Photos | Self::Megapixel)
    }
}

/// `model.kind`: the network of a classifier, a tracker or PPO.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Architecture {
    Ram,
    Dram,
    /// Two fully connected layers on the whole image.
    Fc,
    /// Convolutions on the whole image, and one fully connected layer.
    Conv,
}

impl Architecture {
    pub(super) fn has_retina(self) -> bool {
        matches!(self, Self::Ram | Self::Dram)
    }
}

/// `env.first_gaze`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum FirstGaze {
    #[serde(alias = "center")]
    Centre,
    Random,
    /// On the object, with its box. Only for tracking.
    Target,
}

/// `env.mirror`: how a training image may be flipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mirror {
    None,
    Horizontal,
    Both,
}

/// `env.game`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum GameName {
    Catch,
    Forage,
    /// The one that a program brings.
    Custom,
}

/// `train.gaze`: who chooses the gazes of a classifier or a player, in training and in tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Gaze {
    Learned,
    Random,
    /// Always at the centre. Only in games.
    Fixed,
}

/// `train.method`: how a tracker's gaze learns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Method {
    /// Supervised, by its distance from the target.
    Distance,
    Reinforce,
    /// REINFORCE with experience replay.
    Pool,
}

/// `train.reward`: what a classifier's gazes are rewarded with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Reward {
    /// 1 for the right class, as in Mnih et al. 2014.
    Correct,
    /// The probability given to the right class, which is far less noisy.
    Probability,
    /// The rise in that probability with each glimpse, which credits the gaze that caused it.
    Progress,
}

/// `dqn.backup`: which action's value in the next state a target takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum TdTarget {
    /// The best.
    #[default]
    QLearning,
    /// The one that was chosen.
    Sarsa,
}

/// `dqn.loss`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Loss {
    #[default]
    Huber,
    /// It heeds rare large errors, such as a game's end where values are high.
    Squared,
}

/// `dqn.explore`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Explore {
    #[default]
    Epsilon,
    Softmax,
}
