//! Tracking in real videos: learnt on short clips, and scored on whole videos.

mod config;
mod data;
mod drawing;
mod objective;
mod policy;
mod task;
mod teacher;

use std::sync::Arc;

use super::kind::{TaskKind, presets};
pub(crate) use config::VideoConfig;

pub(super) const TASKS: &[TaskKind] = &[
    TaskKind {
        name: "video",
        base: "track-pretrained",
        presets: presets!["track-real", "track-pretrained", "track-builtin"],
        read: |keys| Ok(Arc::new(VideoConfig::read(keys)?)),
    },
    TaskKind {
        name: "video-policy",
        base: "track-policy",
        presets: presets!["track-policy", "track-policy-ppo"],
        read: |keys| Ok(Arc::new(policy::PolicyConfig::read(keys)?)),
    },
];
