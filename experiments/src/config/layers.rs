//! Builds a config in layers: its task's preset, its `base`, its own keys, then overrides.

use anyhow::{Context, Result};

use super::checked::Config;
use super::presets::{find_preset, task_of};
use super::suggest::nearest;
use crate::error::{bad_input, require};
use crate::keys::entries::{self, get, word};
use crate::keys::{Entries, Text};
use crate::tasks::{self, TaskKind};

/// The entries of a task. They may be out of range until the last layer is on.
pub(super) struct Layers {
    /// It tells which keys there are.
    pub(super) base: Config,
    pub(super) entries: Entries,
}

impl Layers {
    /// The task's own preset, from which all its others start.
    pub(super) fn of_task(kind: &'static TaskKind) -> Result<Self> {
        Self::of_preset(kind, kind.base)
    }

    pub(super) fn of_preset(kind: &'static TaskKind, name: &str) -> Result<Self> {
        let mut entries = entries::from_toml(find_preset(name)?.text)?;
        if let Some(base) = word(&entries, "base") {
            entries.retain(|(key, _)| key != "base" && key != "task");
            entries = Self::of_preset(kind, &base)?.with(&entries)?.entries;
        }
        Ok(Self { base: Config::read(kind, entries.clone())?, entries })
    }

    /// What a file with these entries starts from. `overrides` may help to choose that.
    pub(super) fn below(own: &Entries, overrides: &Entries) -> Result<Self> {
        let kind = word(own, "task").map(|name| named_task(&name)).transpose()?;
        let Some(base) = word(own, "base").or_else(|| tasks::base_for(own, overrides).map(str::to_owned))
        else {
            return Self::of_task(kind.unwrap_or_else(|| tasks::all().next().expect("there is a task")));
        };
        let of_base = task_of(find_preset(&base).context("`base`")?);
        Self::of_preset(kind.filter(|kind| kind.base == of_base.base).unwrap_or(of_base), &base)
    }

    pub(super) fn with(mut self, changes: &Entries) -> Result<Self> {
        for (name, _) in changes {
            if name == "task" {
                let is_same = word(changes, name).as_deref() == Some(self.base.kind.name);
                require!(is_same, "`task` cannot change: start from a preset of that task");
                continue;
            }
            let key = self.base.key(name).ok_or_else(|| unknown_key(&self.base, name))?;
            require!(
                key.text != Text::Argument || key.name != name,
                "`{name}` is a table: set each argument as `{name}.NAME`"
            );
            if let Some(other) = key.replaces {
                require!(
                    get(changes, other).is_none(),
                    "`{name}` and `{other}` exclude each other: keep one"
                );
                self.entries.retain(|(key, _)| key != other);
            }
        }
        self.entries.extend_from_slice(changes);
        Ok(self)
    }

    pub(super) fn read(self) -> Result<Config> {
        Config::read(self.base.kind, self.entries)
    }
}

fn named_task(name: &str) -> Result<&'static TaskKind> {
    let names = || Vec::from_iter(tasks::all().map(|kind| kind.name)).join(", ");
    tasks::all()
        .find(|kind| kind.name == name)
        .ok_or_else(|| bad_input!("`task` is {name}, which is none of {}", names()))
}

fn unknown_key(config: &Config, name: &str) -> anyhow::Error {
    let near = nearest(name, config.keys.iter().map(|key| key.name).chain(["task"]));
    let hint = near.map(|near| format!("; the nearest valid key is `{near}`")).unwrap_or_default();
    let has_it =
        |kind: &&'static TaskKind| Layers::of_task(kind).is_ok_and(|layers| layers.base.key(name).is_some());
    match Vec::from_iter(tasks::all().filter(has_it).map(|kind| kind.name)) {
        owners if owners.is_empty() => bad_input!("unknown key `{name}`{hint}"),
        owners => {
            bad_input!("`{name}` does not apply to the task {:?}, only to {owners:?}{hint}", config.kind.name)
        }
    }
}
