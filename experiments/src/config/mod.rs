//! Configs: a preset or a TOML file, with overrides. `docs/config.md` explains each key.
//!
//! The flat keys of the file format stay in this module. The rest of the crate sees typed configs.

mod choices;
mod convolutions;
mod custom;
mod entries;
mod file;
mod footprint;
mod games;
mod gym_base;
mod implied;
mod keys;
mod layers;
mod limits;
mod limits_games;
mod load;
mod motions;
mod needs;
mod overrides;
mod presets;
mod resolve;
mod resolve_games;
mod sections;
mod shared;
mod suggest;
mod typed;
mod work;

pub(crate) use choices::{FirstGaze, Gaze, Loss, Method, Mirror, Reward, TdTarget};
pub(crate) use custom::{CUSTOM_NAME, CustomPart};
pub(crate) use entries::{BUILTIN_NAME, PRETRAINED_NAME};
pub(crate) use games::{
    DqnConfig, EnvConfig, GameConfig, GameSource, NetworkConfig, PolicyModel, PpoConfig, PpoLossConfig,
    RetinaConfig,
};
pub(crate) use keys::{LoadMode, Usage};
pub(crate) use limits::require_memory;
pub use load::Config;
pub(crate) use load::Difference;
pub(crate) use overrides::Override;
pub use presets::{PRESETS, Preset};
pub(crate) use shared::EvalConfig;
pub(crate) use typed::{
    ClassifierModel, ClassifyConfig, ClipSourceConfig, DatasetConfig, ExperimentConfig, PhotoConfig,
    PhotoSource, RunnerConfig, TaskConfig, TrackConfig, TrackModel, TrainerConfig, VideoConfig,
};
