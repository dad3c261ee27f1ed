//! The registry of tasks. Each has a folder with its keys, its presets, its loss, its score and its pictures.

mod agent;
pub(crate) mod datasets;
pub(crate) mod detect;
pub(crate) mod digits;
pub(crate) mod dqn;
mod footprint;
pub(crate) mod games;
pub(crate) mod gaze;
pub(crate) mod images;
mod kind;
pub(crate) mod labels;
mod own;
pub(crate) mod photos;
pub(crate) mod ppo;
mod sampling;
pub(crate) mod scenes;
pub(crate) mod video;

pub(crate) use games::base_for;
pub use kind::Preset;
pub(crate) use kind::TaskKind;

/// The tasks of each folder. A file that names no task has the first.
pub(crate) const FAMILIES: &[&[TaskKind]] = &[
    scenes::TASKS,
    video::TASKS,
    digits::TASKS,
    photos::TASKS,
    detect::TASKS,
    ppo::TASKS,
    dqn::TASKS,
    own::TASKS,
];

pub(crate) fn all() -> impl Iterator<Item = &'static TaskKind> {
    FAMILIES.iter().copied().flatten()
}
