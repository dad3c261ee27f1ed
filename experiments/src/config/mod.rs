//! Configs: a preset or a TOML file, with overrides. `docs/config.md` explains each key.

mod footprint;
mod keys;
mod limits;
mod load;
mod presets;

use foveate_env::ball::Motion;
use foveate_env::scenes::Puzzle;
use foveate_env::world::FrameShape;
use foveate_models::Kernels;
use foveate_models::agent::AgentConfig;
use foveate_models::cell::Core;
use foveate_models::convolution::Filters;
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
    Svhn,
    Images,
    Catch,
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
    /// The size of a classifier's scenes.
    pub(crate) fn scene(&self) -> FrameShape {
        let (channels, side) = (if self.env.colour { 3 } else { 1 }, self.env.canvas);
        if self.task == TaskKind::Svhn {
            foveate_env::svhn::SHAPE
        } else {
            FrameShape { channels, height: side, width: side }
        }
    }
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
    pub(crate) distort: f64,
    pub(crate) puzzle: Puzzle,
    pub(crate) extra: bool,
    pub(crate) folder: String,
    pub(crate) colour: bool,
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
            distort: 0.0,
            puzzle: Puzzle::Single,
            extra: false,
            folder: String::new(),
            colour: false,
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
    #[serde(default)]
    pub(crate) kind: Kind,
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
    #[serde(default)]
    pub(crate) relative: bool,
    #[serde(default)]
    pub(crate) convolutions: Vec<Filters>,
    #[serde(default)]
    pub(crate) context: usize,
    #[serde(default)]
    pub(crate) context_convolutions: Vec<Filters>,
    pub(crate) kernels: Kernels,
}

/// A classifier's network.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    #[default]
    Ram,
    Dram,
    /// Two fully connected layers on the whole image.
    Fc,
    /// Convolutions on the whole image, and one fully connected layer.
    Conv,
}

impl Kind {
    pub(crate) fn has_retina(self) -> bool {
        matches!(self, Self::Ram | Self::Dram)
    }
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
        (agent.relative, agent.kernels) = (self.relative, self.kernels);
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
    #[serde(default)]
    pub(crate) gaze: Gaze,
    #[serde(default)]
    pub(crate) early_weight: f64,
    #[serde(default)]
    pub(crate) stop_at_error: bool,
    #[serde(default = "one")]
    pub(crate) std_decay: f64,
    #[serde(default = "one")]
    pub(crate) lambda: f64,
    #[serde(default)]
    pub(crate) entropy_weight: f64,
}

fn one() -> f64 {
    1.0
}

/// Who chooses a classifier's gazes, in training and in tests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Gaze {
    #[default]
    Learned,
    Random,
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
    /// The rise in that probability with each glimpse, which credits the gaze that caused it.
    Progress,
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
