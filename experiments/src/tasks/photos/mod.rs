//! Classifying large images with a pretrained encoder: a glance at the whole, then glimpses until it is sure.

mod agent;
mod config;
mod dataset;
mod drawing;
mod gaze;
mod images;
mod objective;
mod photo;
mod task;

use std::sync::Arc;

use super::kind::{TaskKind, presets};
pub(crate) use agent::PhotoAgent;
pub(crate) use config::PhotoConfig;
use config::PhotoSource;
pub(crate) use photo::Photo;

pub(super) const TASKS: &[TaskKind] = &[
    TaskKind {
        name: "photos",
        base: "photos",
        presets: presets!["photos"],
        read: |keys| Ok(Arc::new(PhotoConfig::read_for_folder(keys)?)),
    },
    TaskKind {
        name: "megapixel",
        base: "megapixel",
        presets: presets!["megapixel"],
        read: |keys| Ok(Arc::new(PhotoConfig::read(keys, PhotoSource::Megapixel)?)),
    },
];
