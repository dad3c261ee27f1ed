//! Builds the experiment that a config names.

use anyhow::Result;

use crate::algorithms::dqn::{self, time_limit::TimeLimit};
use crate::config::{Config, TaskKind};
use crate::tasks::catch::CatchTask;
use crate::tasks::{classify, tracking};
use crate::train::{Experiment, Setup, Student, Trainer};

pub(crate) fn student(Config(settings): &Config, seed: u64, setup: &Setup) -> Result<Box<dyn Student>> {
    let device = &setup.device;
    match settings.task {
        TaskKind::Track | TaskKind::Custom => tracking::trainer(settings, seed, setup),
        TaskKind::Digits | TaskKind::Svhn | TaskKind::Images => {
            classify::trainer(classify::data::open(settings, setup.data.as_deref())?, settings, seed, device)
        }
        TaskKind::Dqn => dqn::trainer(TimeLimit::open(&settings.env)?, settings, seed, device),
        TaskKind::Catch => {
            let task = CatchTask { settings: settings.clone(), seed, device: device.clone() };
            Trainer::boxed(task, settings, seed, device)
        }
    }
}

pub(crate) fn build(config: &Config, seed: u64, setup: &Setup) -> Result<Box<dyn Experiment>> {
    Ok(student(config, seed, setup)?)
}
