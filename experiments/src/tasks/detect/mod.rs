//! Detection in real pictures: learnt on parts of the glance and on glimpses, and scored as COCO scores.

mod batch;
mod config;
mod drawing;
mod evaluation;
mod images;
mod scales;
mod scores;
mod task;

use std::sync::Arc;

use super::kind::{TaskKind, presets};
pub(crate) use config::DetectConfig;

pub(super) const TASKS: &[TaskKind] = &[TaskKind {
    name: "detect",
    base: "detect",
    presets: presets!["detect"],
    read: |keys| Ok(Arc::new(DetectConfig::read(keys)?)),
}];
