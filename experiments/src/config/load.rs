//! The ways to come by a config.

use std::path::Path;

use anyhow::{Context, Result};
use foveate_env::data::read_text;

use super::checked::Config;
use super::layers::Layers;
use super::overrides::Override;
use super::presets::{find_preset, task_of};
use crate::keys::Entries;
use crate::keys::entries::{self, get};

/// A file that has all of these, and no `base`, is a whole config as a run saves it.
const SAVED_KEYS: [&str; 4] = ["task", "eval.every", "log.every", "checkpoint.every"];

fn parse_all(overrides: &[impl AsRef<str>]) -> Result<Entries> {
    overrides.iter().map(|text| Override::parse(text.as_ref()).map(Override::into_entry)).collect()
}

fn names(entries: Entries) -> impl Iterator<Item = String> {
    entries.into_iter().map(|(key, _)| key)
}

impl Config {
    /// Loads a preset by name or a TOML file by path, and applies overrides of the form `a.b=value`.
    ///
    /// A file with `env.gym` and neither `base` nor `task` opens that environment, to choose its base.
    pub fn load(source: &str, overrides: &[impl AsRef<str>]) -> Result<Self> {
        let path = Path::new(source);
        let suffix = if overrides.is_empty() { "" } else { " with its overrides" };
        let context = || format!("{source}{suffix}");
        let overrides = parse_all(overrides).with_context(context)?;
        match find_preset(source) {
            Ok(preset) => {
                let layers = Layers::of_preset(task_of(preset), preset.name)?;
                let config = layers.with(&overrides).and_then(Layers::read).with_context(context)?;
                Ok(Self { user_keys: names(overrides).collect(), ..config })
            }
            Err(error) if !path.exists() && path.extension().is_none() => {
                Err(error.context(format!("no file {source}")))
            }
            Err(_) => Self::of_file(&read_text(path, 1)?, overrides).with_context(context),
        }
    }

    /// Reads a config from TOML text.
    pub fn from_toml(text: &str) -> Result<Self> {
        Self::of_file(text, Entries::new())
    }

    fn of_file(text: &str, overrides: Entries) -> Result<Self> {
        let mut own = entries::from_toml(text)?;
        let layers = Layers::below(&own, &overrides)?;
        own.retain(|(key, _)| key != "base");
        let inherited = layers.base.entries();
        let config = layers.with(&own)?.with(&overrides)?.read()?;
        let values = config.entries();
        let changed = names(own).filter(|key| get(&values, key) != get(&inherited, key));
        Ok(Self { user_keys: changed.chain(names(overrides)).collect(), ..config })
    }

    /// Reads a run's own config. A key that is newer than the run takes its default, and not its preset's value.
    pub(crate) fn from_saved(text: &str) -> Result<Self> {
        let own = entries::from_toml(text)?;
        if get(&own, "base").is_some() || SAVED_KEYS.iter().any(|key| get(&own, key).is_none()) {
            return Ok(Self::from_toml(text)?.settled());
        }
        let Layers { base, .. } = Layers::below(&own, &Entries::new())?;
        Layers { base, entries: Entries::new() }.with(&own)?.read()
    }

    /// A copy with overrides of the form `a.b=value`.
    pub fn with(&self, overrides: &[impl AsRef<str>]) -> Result<Self> {
        self.with_entries(parse_all(overrides)?)
    }

    pub(crate) fn with_parsed(&self, overrides: Vec<Override>) -> Result<Self> {
        self.with_entries(overrides.into_iter().map(Override::into_entry).collect())
    }

    fn with_entries(&self, changes: Entries) -> Result<Self> {
        let mut config = Layers { base: self.clone(), entries: self.entries() }.with(&changes)?.read()?;
        config.user_keys = self.user_keys.iter().cloned().chain(names(changes)).collect();
        config.notices.extend_from_slice(&self.notices);
        Ok(config)
    }
}
