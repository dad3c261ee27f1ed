//! Finds the presets, which the tasks compile into the program.

use anyhow::Result;

use super::suggest::nearest;
use crate::error::bad_input;
use crate::tasks::{self, Preset, TaskKind};

/// Every preset, with the name of its task.
pub fn presets() -> impl Iterator<Item = (&'static str, Preset)> {
    tasks::all().flat_map(|kind| kind.presets.iter().map(|&preset| (kind.name, preset)))
}

/// Finds a preset, or names the nearest one.
pub fn find_preset(name: &str) -> Result<Preset> {
    let all = || presets().map(|(_, preset)| preset);
    all().find(|preset| preset.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        match nearest(name, all().map(|preset| preset.name)) {
            Some(near) => bad_input!("there is no preset `{name}`; the nearest is `{near}`"),
            None => bad_input!("there is no preset `{name}`: `foveate presets` lists them"),
        }
    })
}

pub(super) fn task_of(preset: Preset) -> &'static TaskKind {
    let has_it = |kind: &&TaskKind| kind.presets.iter().any(|own| own.name == preset.name);
    tasks::all().find(has_it).expect("every preset has a task")
}
