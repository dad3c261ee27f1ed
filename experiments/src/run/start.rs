//! What a training takes from other runs: its first weights, and its teacher.

use std::path::Path;

use anyhow::{Context, Result};
use foveate_env::data::DataRecord;

use super::changes::require_same_network;
use super::folder::Weights;
use super::saved::SavedModel;
use super::weights::load_model;
use crate::config::Config;
use crate::error::{bad_input, require};
use crate::train::{Experiment, Setup, Teacher, TrainState};

/// What `train.init` names, and that name.
pub(super) fn initial_model(config: &Config) -> Result<Option<(SavedModel, String)>> {
    let Some(source) = &config.trainer().initial_weights else { return Ok(None) };
    let model = load_model(source, Weights::Last).context("`train.init`")?;
    Ok(Some((model, source.display().to_string())))
}

/// A new experiment, with the weights of its [`initial_model`] if it has one.
pub(super) fn start(
    config: &Config,
    initial: Option<(SavedModel, String)>,
    seed: u64,
    setup: &Setup,
    data: &mut DataRecord,
) -> Result<Box<dyn Experiment>> {
    let Some((model, name)) = initial else {
        let mut experiment = config.build_recorded(seed, setup, data)?;
        hand_over(config.trainer().donor.as_deref(), "train.init", experiment.as_mut())?;
        return Ok(experiment);
    };
    require_same_network(&model.config, config, &name).context("`train.init`")?;
    // The initial weights read the maps of one encoder alone. A file or a folder may hold it, which its checksum tells.
    let [theirs, ours] = [&model.config, config].map(|config| config.text("model.encoder"));
    let is_on_hub = |encoder: &str| encoder.is_empty() || encoder.starts_with("timm/");
    require!(
        theirs == ours || !(is_on_hub(theirs) && is_on_hub(ours)),
        "`train.init`: {name} learnt with another `model.encoder`: `--set train.init=` starts from nothing"
    );
    data.encoder = model.data.encoder;
    let mut experiment = config.build_recorded(seed, setup, data)?;
    experiment
        .restore(TrainState { weights: model.weights, ..TrainState::default() })
        .map_err(|error| bad_input!("`train.init`: {name}: {error}"))?;
    Ok(experiment)
}

pub(super) fn set_teacher(experiment: &mut dyn Experiment, config: &Config) -> Result<()> {
    hand_over(config.trainer().teacher.as_deref(), "train.teacher", experiment)
}

/// Gives `experiment` the model that `key` names, if there is one.
fn hand_over(source: Option<&Path>, key: &str, experiment: &mut dyn Experiment) -> Result<()> {
    let Some(source) = source else { return Ok(()) };
    let SavedModel { config, weights, data, .. } =
        load_model(source, Weights::Last).with_context(|| format!("`{key}`"))?;
    let teacher = Teacher { config: config.task, weights, data };
    experiment.set_teacher(teacher).with_context(|| format!("`{key}`: {}", source.display()))
}
