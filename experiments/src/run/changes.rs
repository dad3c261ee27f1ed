//! Which keys of a config may change once weights have been trained under it.

use anyhow::Result;

use crate::config::Config;
use crate::error::bad_input;

/// Keys that leave the meaning of a checkpoint's tensors alone, and so may change on a resume.
const ADJUSTABLE: [&str; 12] = [
    "train.episodes",
    "train.steps",
    "env.timeout",
    "optimizer.lr",
    "optimizer.schedule",
    "optimizer.warmup",
    "optimizer.clip",
    "model.kernels",
    "eval.episodes",
    "eval.every",
    "log.every",
    "checkpoint.every",
];

/// Keys of the model that no weight depends on.
const HARMLESS: [&str; 7] = [
    "model.kernels",
    "model.location_std",
    "model.pooling",
    "model.zoom_rate",
    "model.aspect_rate",
    "model.memory",
    "model.reach",
];

/// Refuses `config` for weights that were trained under `saved`, if it asks for another network.
pub(crate) fn require_same_network(saved: &Config, config: &Config, source: &str) -> Result<()> {
    LoadMode::Play.allow(saved, config, source)
}

/// What a checkpoint is read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LoadMode {
    Resume,
    /// To play its weights, perhaps in another environment.
    Play,
    /// To use it under its own config.
    Alone,
}

impl LoadMode {
    fn may_change(self, key: &str) -> bool {
        match self {
            Self::Resume => ADJUSTABLE.contains(&key),
            Self::Play => HARMLESS.contains(&key) || !(key.starts_with("model.") || key == "task"),
            Self::Alone => true,
        }
    }

    pub(super) fn allow(self, saved: &Config, config: &Config, source: &str) -> Result<()> {
        let Some((key, saved, now)) =
            saved.differences(config).into_iter().find(|(key, ..)| !self.may_change(key))
        else {
            return Ok(());
        };
        let what = if key.starts_with("model.") { "the architecture" } else { "that" };
        Err(bad_input!(
            "{source} was trained with `{key}` = {saved}, not {now}, and {what} cannot change within a run"
        ))
    }
}
