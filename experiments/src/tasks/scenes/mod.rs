//! Tracking: one task for every scene, and for both networks that can learn it.

mod baselines;
mod config;
mod drawing;
mod episode_buffer;
mod loader;
mod model;
mod motions;
mod occlusion;
mod ram;
mod scores;
mod task;
mod track;
mod tracker_net;

use std::sync::Arc;

use super::kind::{TaskKind, presets};
pub(crate) use config::{ClipSourceConfig, TrackConfig, TrackModel};
pub(crate) use loader::ClipLoader;
pub(crate) use model::{StepFn, StepOutput, TrackingModel};
pub(crate) use tracker_net::forward_frame;

pub(super) const TASKS: &[TaskKind] = &[
    TaskKind {
        name: "track",
        base: "track",
        presets: presets![
            "track",
            "track-lstm",
            "track-ram",
            "track-pool",
            "track-mixed",
            "track-motions",
            "track-noisy",
            "track-occluded",
            "track-cluttered",
            "track-dark",
            "track-photos",
            "track-shapes",
            "track-digit",
            "track-pair",
            "track-video",
            "detect-digit"
        ],
        read: |keys| Ok(Arc::new(TrackConfig::read(keys)?)),
    },
    TaskKind {
        name: "custom",
        base: "track",
        presets: presets![],
        read: |keys| Ok(Arc::new(TrackConfig::read_for_world(keys)?)),
    },
];
