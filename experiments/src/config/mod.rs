//! Configs: a preset or a TOML file, with overrides. `docs/config.md` explains each key.

mod keys;
mod limits;
mod load;
mod presets;

use foveate_env::ball::Motion;
use foveate_models::Kernels;
use foveate_models::agent::AgentConfig;
use foveate_models::cell::Core;
use foveate_models::optim::OptimizerConfig;
use foveate_models::retina::{Pooling, Retina};
use serde::{Deserialize, Serialize};

pub use presets::{PRESETS, Preset};

/// The sections of a config file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    pub(crate) task: TaskKind,
    #[serde(default)]
    pub(crate) env: Env,
    pub(crate) model: Model,
    pub(crate) train: Train,
    pub(crate) optimizer: OptimizerConfig,
    pub(crate) eval: Eval,
    pub(crate) log: Cadence,
    pub(crate) checkpoint: Cadence,
}

/// Everything that defines an experiment but its seed. Every value has been checked.
#[derive(Clone, Debug, PartialEq)]
pub struct Config(pub(crate) Settings);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum TaskKind {
    Track,
    Digits,
    /// Tracking in a world that a program brings.
    Custom,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Env {
    pub(crate) motion: Motion,
    pub(crate) max_steps: usize,
    pub(crate) canvas: usize,
    pub(crate) clutter: usize,
    pub(crate) glimpses: usize,
    pub(crate) first_gaze: FirstGaze,
    pub(crate) shift: usize,
}

/// These fill the keys of other tasks, which are never read.
impl Default for Env {
    fn default() -> Self {
        Self {
            motion: Motion::Constant,
            max_steps: 78,
            canvas: 28,
            clutter: 0,
            glimpses: 2,
            first_gaze: FirstGaze::Random,
            shift: 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum FirstGaze {
    #[serde(alias = "center")]
    Centre,
    Random,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Model {
    pub(crate) patch: usize,
    pub(crate) scales: usize,
    pub(crate) pooling: Pooling,
    pub(crate) patch_units: usize,
    pub(crate) gaze_units: usize,
    pub(crate) glimpse_units: usize,
    pub(crate) core: Core,
    pub(crate) hidden_units: usize,
    pub(crate) patch_gain: f64,
    pub(crate) gaze_scale: f64,
    pub(crate) location_std: f64,
    pub(crate) kernels: Kernels,
}

impl Model {
    pub(crate) fn retina(&self) -> Retina {
        Retina { patch: self.patch, scales: self.scales, pooling: self.pooling }
    }

    pub(crate) fn agent(&self, channels: usize, actions: usize) -> AgentConfig {
        let mut agent = AgentConfig::default();
        (agent.retina, agent.channels, agent.actions) = (self.retina(), channels, actions);
        (agent.patch_units, agent.gaze_units, agent.glimpse_units) =
            (self.patch_units, self.gaze_units, self.glimpse_units);
        (agent.core, agent.hidden_units) = (self.core, self.hidden_units);
        (agent.patch_gain, agent.gaze_scale) = (self.patch_gain as f32, self.gaze_scale as f32);
        agent.kernels = self.kernels;
        agent
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Train {
    #[serde(default)]
    pub(crate) method: Method,
    pub(crate) episodes: u64,
    pub(crate) batch: usize,
    pub(crate) examples: usize,
    #[serde(default)]
    pub(crate) discount: f64,
    #[serde(default)]
    pub(crate) reward: Reward,
    pub(crate) reinforce_weight: f64,
    #[serde(default)]
    pub(crate) spread_weight: f64,
    #[serde(default)]
    pub(crate) spread_reach: f64,
    #[serde(default)]
    pub(crate) pool: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Method {
    #[default]
    Distance,
    Reinforce,
    Pool,
}

/// What a classifier's gazes are rewarded with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Reward {
    /// 1 for the right class, as in the paper.
    #[default]
    Correct,
    /// The probability given to the right class, which is far less noisy.
    Probability,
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
pub(crate) struct Cadence {
    pub(crate) every: u64,
}
