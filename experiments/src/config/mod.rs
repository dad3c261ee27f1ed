//! Configs: a preset or a TOML file, with overrides. `docs/config.md` explains each key.
//!
//! The flat keys of the file format stay in this module. The rest of the crate sees typed configs.

mod choices;
mod entries;
mod file;
mod footprint;
mod implied;
mod keys;
mod layers;
mod limits;
mod load;
mod motions;
mod needs;
mod overrides;
mod presets;
mod resolve;
mod sections;
mod suggest;
mod typed;

pub(crate) use choices::{FirstGaze, Gaze, Loss, Method, Mirror, Reward, TdTarget};
pub(crate) use entries::{BUILTIN_NAME, PRETRAINED_NAME};
pub(crate) use keys::{LoadMode, Usage};
pub(crate) use limits::require_memory;
pub use load::Config;
pub(crate) use load::Difference;
pub(crate) use overrides::Override;
pub use presets::{PRESETS, Preset};
pub(crate) use typed::{
    CatchConfig, ClassifierModel, ClassifyConfig, ClipSourceConfig, DatasetConfig, DqnConfig, EnvConfig,
    EvalConfig, ExperimentConfig, GameConfig, GameSource, PhotoConfig, PhotoSource, RunnerConfig, TaskConfig,
    TrackConfig, TrackModel, TrainerConfig, VideoConfig,
};
