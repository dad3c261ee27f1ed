//! Builds the experiment that a config names.

use anyhow::Result;
use foveate_env::data::DataRecord;
use foveate_env::rng::Purpose;

use crate::algorithms::games::GameEnvs;
use crate::algorithms::{dqn, ppo};
use crate::config::{Config, ExperimentConfig, GameConfig, TaskConfig};
use crate::tasks::tracking::ClipLoader;
use crate::tasks::{classify, datasets, photos, tracking, video};
use crate::train::{Experiment, Setup};

/// An experiment that no run remembers.
pub(crate) fn build(config: &Config, seed: u64, setup: &Setup) -> Result<Box<dyn Experiment>> {
    build_recorded(config, seed, setup, &mut DataRecord::default())
}

/// An experiment that reads its data as `data` says. A new record is filled in.
pub(crate) fn build_recorded(
    config: &Config,
    seed: u64,
    setup: &Setup,
    data: &mut DataRecord,
) -> Result<Box<dyn Experiment>> {
    let ExperimentConfig { task, trainer, .. } = config.resolve();
    match task {
        TaskConfig::Track(task) => {
            tracking::build(ClipLoader::new(task, setup, data)?, &trainer, seed, setup)
        }
        TaskConfig::Classify(task) => {
            let dataset = datasets::open(&task, setup, data)?;
            classify::build(dataset, task, &trainer, seed, setup)
        }
        TaskConfig::Photos(task) => {
            let set = datasets::open_photos(&task.source, setup, data)?;
            photos::build(set, task, &trainer, seed, setup, data)
        }
        TaskConfig::Video(task) => video::build(task, &trainer, seed, setup, data),
        TaskConfig::Game(game) => {
            let game = game.reading_as(data);
            let envs = GameEnvs::open(game.env(), setup, seed, Purpose::Train)?;
            data.env.get_or_insert(envs.transform.input());
            match game {
                GameConfig::Dqn(task) => dqn::build(envs, task, &trainer, setup),
                GameConfig::Ppo(task) => ppo::build(envs, task, &trainer, setup),
            }
        }
    }
}
