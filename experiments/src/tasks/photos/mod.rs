//! Classifying large images with a pretrained encoder: a glance at the whole, then glimpses where they are worth it.
//!
//! One [task] trains three [agents](agent): that of [evidence], that of [anomalies](anomaly) if there is one class,
//! and the [gfnet] of stored runs.

mod agent;
mod anomaly;
mod config;
mod dataset;
mod decisions;
mod drawing;
mod encoder;
mod episode;
mod evidence;
mod gfnet;
mod gfnet_config;
mod heat_map;
mod images;
mod plan;
mod player;
mod scores;
mod task;

use std::sync::Arc;

use super::kind::{TaskKind, presets};
pub(crate) use config::PhotoConfig;
use config::PhotoSource;
pub(crate) use decisions::Decisions;
pub(crate) use episode::Episode;
pub(crate) use player::{Player, open_player};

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
