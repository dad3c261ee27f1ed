//! What the runner asks of a task's config.

use std::any::Any;

use anyhow::Result;
use foveate_env::data::DataRecord;

use super::config::TrainerConfig;
use super::experiment::Experiment;
use super::setup::Setup;
use crate::work::Work;

/// The checked values of a task's keys.
pub(crate) trait TaskConfig: Any + Send + Sync {
    fn trainer(&self) -> &TrainerConfig;

    /// An experiment that reads its data as `data` says. A new record is filled in.
    fn build(&self, seed: u64, setup: &Setup, data: &mut DataRecord) -> Result<Box<dyn Experiment>>;

    fn training_work(&self) -> Work;

    /// The default is no work at all, which suits a test that waits for each of its steps.
    fn evaluation_work(&self) -> Work {
        Work::default()
    }

    /// The overrides under which `train.examples` are a fixed set of plain examples, if the task can have one.
    fn plain_examples(&self) -> Option<&'static [&'static str]> {
        None
    }
}
