//! Builds the experiment that a config names.

use anyhow::Result;

use crate::algorithms::dqn::{self, TimeLimit};
use crate::config::{Config, ExperimentConfig, GameConfig, TaskConfig};
use crate::tasks::{catch, classify, datasets, tracking};
use crate::train::{Experiment, Setup};

pub(crate) fn build(config: &Config, seed: u64, setup: &Setup) -> Result<Box<dyn Experiment>> {
    let ExperimentConfig { task, trainer, .. } = config.resolve();
    let device = &setup.device;
    match task {
        TaskConfig::Track(task) => tracking::build(task, &trainer, seed, setup),
        TaskConfig::Classify(task) => {
            let dataset = datasets::open(&task, setup.data.as_deref())?;
            classify::build(dataset, task, &trainer, seed, device)
        }
        TaskConfig::Game(GameConfig::Catch(task)) => catch::build(task, &trainer, seed, device),
        TaskConfig::Game(GameConfig::Dqn(task)) => {
            dqn::build(TimeLimit::open(&task.env)?, task, &trainer, seed, device)
        }
    }
}
