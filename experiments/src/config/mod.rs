//! Configs: a preset or a TOML file, with overrides. `docs/config.md` explains each key.

mod dqn;
mod env;
mod footprint;
mod keys;
mod limits;
mod load;
mod model;
mod motions;
mod presets;
mod scene;
mod train;

use foveate_env::geometry::FrameShape;
use foveate_models::optimizers::OptimizerConfig;
use serde::{Deserialize, Serialize};

pub(crate) use dqn::{DqnSection, Loss, TdTarget};
pub(crate) use env::{EnvSection, FirstGaze, GameName};
pub(crate) use limits::{fits, within};
pub(crate) use model::{Architecture, ModelSection};
pub use presets::{PRESETS, Preset};
pub(crate) use train::{Gaze, Method, Reward, TrainSection};

/// The sections of a config file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    pub(crate) task: TaskKind,
    #[serde(default)]
    pub(crate) env: EnvSection,
    pub(crate) model: ModelSection,
    pub(crate) train: TrainSection,
    #[serde(default)]
    pub(crate) dqn: DqnSection,
    pub(crate) optimizer: OptimizerConfig,
    pub(crate) eval: Eval,
    pub(crate) log: Interval,
    pub(crate) checkpoint: Interval,
}

/// Everything that defines an experiment but its seed. Every value has been checked.
#[derive(Clone, Debug, PartialEq)]
pub struct Config(pub(crate) Settings);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum TaskKind {
    Track,
    Digits,
    Svhn,
    Images,
    Catch,
    /// Value-based learning on whole frames.
    Dqn,
    /// Tracking in a world that a program brings.
    Custom,
}

impl TaskKind {
    pub(crate) fn tracks(self) -> bool {
        matches!(self, Self::Track | Self::Custom)
    }

    pub(crate) fn classifies(self) -> bool {
        matches!(self, Self::Digits | Self::Svhn | Self::Images)
    }
}

impl Settings {
    /// What the budget counts.
    pub(crate) fn unit(&self) -> &'static str {
        if self.task == TaskKind::Dqn { "steps" } else { "episodes" }
    }

    /// The size of the scenes.
    pub(crate) fn scene(&self) -> FrameShape {
        let (channels, side) = (if self.env.colour { 3 } else { 1 }, self.env.canvas);
        match self.task {
            TaskKind::Svhn => foveate_env::data::svhn::SHAPE,
            TaskKind::Track => FrameShape { channels, height: self.env.height, width: self.env.width },
            _ => FrameShape { channels, height: side, width: side },
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Eval {
    pub(crate) episodes: usize,
    pub(crate) validation: usize,
    pub(crate) every: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Interval {
    pub(crate) every: u64,
}
