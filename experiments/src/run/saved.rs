//! A trained model apart from its training.

use foveate_env::data::DataRecord;
use foveate_models::nn::state_dict::StateDict;

use crate::config::Config;

/// Weights, with the config that trained them.
pub(crate) struct SavedModel {
    pub(crate) config: Config,
    pub(crate) weights: StateDict,
    /// The names of the classes.
    pub(crate) classes: Vec<String>,
    pub(crate) temperature: Option<f32>,
    pub(crate) threshold: Option<f32>,
    pub(crate) decisions: Option<serde_json::Value>,
    pub(crate) data: DataRecord,
}
