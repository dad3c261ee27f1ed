//! The task that a program brings, with its own network and loss.

use std::sync::Arc;

use anyhow::Result;
use foveate_env::data::DataRecord;

use super::kind::{TaskKind, presets};
use crate::error::bad_input;
use crate::keys::Keys;
use crate::train::{CustomPart, Experiment, Setup, TaskConfig, TrainerConfig, Unit};
use crate::work::Work;

pub(super) const TASKS: &[TaskKind] =
    &[TaskKind { name: "own", base: "own", presets: presets!["own"], read }];

struct OwnConfig(TrainerConfig);

fn read(keys: &mut Keys) -> Result<Arc<dyn TaskConfig>> {
    let mut trainer = TrainerConfig::read(keys, Unit::Episodes)?;
    trainer.read_examples(keys)?;
    trainer.require_finite_for_gd(trainer.examples.is_some(), "`train.examples` is 0")?;
    trainer.parts.push(CustomPart::Task);
    Ok(Arc::new(OwnConfig(trainer)))
}

impl TaskConfig for OwnConfig {
    fn trainer(&self) -> &TrainerConfig {
        &self.0
    }

    fn build(&self, seed: u64, setup: &Setup, _: &mut DataRecord) -> Result<Box<dyn Experiment>> {
        let missing =
            || bad_input!("`task` is own, which needs a program that gives its task to `Setup::with_task`");
        setup.task.as_ref().ok_or_else(missing)?(&self.0, seed, setup)
    }

    fn training_work(&self) -> Work {
        Work::default()
    }
}
