//! Builds a config in layers: its task's preset, its `base`, its own keys, then overrides.

use std::path::Path;

use anyhow::{Context, Result};
use toml::{Table, Value};

use super::keys::{Entries, flatten, nest, read_word};
use super::{Config, Preset, Settings, TaskKind};
use crate::error::{bad_input, require};
use crate::files::read_text;

impl Config {
    /// Loads a preset by name or a TOML file by path, and applies overrides of the form `a.b=value`.
    pub fn load(source: &str, overrides: &[impl AsRef<str>]) -> Result<Self> {
        let path = Path::new(source);
        let settings = match Preset::named(source) {
            Ok(preset) => parse(preset.text)?,
            Err(error) if !path.exists() && path.extension().is_none() => {
                return Err(error.context(format!("no file {source}")));
            }
            Err(_) => parse(&read_text(path, 1)?).with_context(|| source.to_owned())?,
        };
        let suffix = if overrides.is_empty() { "" } else { " with its overrides" };
        Self(settings).with(overrides).with_context(|| format!("{source}{suffix}"))
    }

    /// Reads a config from TOML text.
    pub fn from_toml(text: &str) -> Result<Self> {
        Self(parse(text)?).with(&[""; 0])
    }

    /// Reads a run's own config. A key that is newer than the run takes its neutral value, and not its preset's.
    pub(crate) fn from_saved(text: &str) -> Result<Self> {
        let layered = Self::from_toml(text)?;
        deserialize(read_entries(text)?).map_or(Ok(layered), |settings| Self(settings).with(&[""; 0]))
    }

    /// A copy with overrides of the form `a.b=value`.
    pub fn with(&self, overrides: &[impl AsRef<str>]) -> Result<Self> {
        let entries = overrides.iter().map(|text| parse_override(text.as_ref())).collect::<Result<_>>()?;
        let settings = self.0.changed(entries)?.completed();
        settings.validate()?;
        Ok(Self(settings))
    }

    /// The complete config, as valid input to [`load`](Self::load).
    pub fn to_toml(&self) -> String {
        nest(self.0.entries()).to_string()
    }

    /// The keys in which `other` differs, each with both values in words.
    pub(crate) fn differences(&self, other: &Self) -> Vec<(String, String, String)> {
        let (ours, theirs) = (self.0.entries(), other.0.entries());
        let show =
            |entries: &Entries, key: &str| last(entries, key).map_or("unset".to_owned(), Value::to_string);
        let keys = ours.iter().chain(theirs.iter().filter(|(key, _)| last(&ours, key).is_none()));
        keys.map(|(key, _)| (key.clone(), show(&ours, key), show(&theirs, key)))
            .filter(|(_, a, b)| a != b)
            .collect()
    }
}

impl Settings {
    fn changed(&self, changes: Entries) -> Result<Self> {
        let mut entries = self.entries();
        if last(&changes, "env.game").is_some() {
            require!(
                last(&changes, "env.gym").is_none(),
                "`env.game` and `env.gym` each name a game: keep one"
            );
            entries.retain(|(key, _)| key != "env.gym");
        }
        for (key, value) in changes {
            self.check_key(&key)?;
            let current = last(&entries, &key);
            require!(
                key != "task" || current == Some(&value),
                "`task` cannot change: start from a preset of that task"
            );
            // People write 1e5 for a count.
            let value = match (current, value) {
                (Some(Value::Integer(_)), Value::Float(x)) if x.fract() == 0.0 => Value::Integer(x as i64),
                (_, value) => value,
            };
            entries.push((key, value));
        }
        deserialize(entries)
    }
}

fn last<'a>(entries: &'a Entries, key: &str) -> Option<&'a Value> {
    entries.iter().rev().find(|(name, _)| name == key).map(|(_, value)| value)
}

fn deserialize(entries: Entries) -> Result<Settings> {
    serde_path_to_error::deserialize(nest(entries))
        .map_err(|error| bad_input!("`{}`: {}", error.path(), error.inner().message()))
}

fn read_entries(text: &str) -> Result<Entries> {
    let mut entries =
        flatten(text.parse::<Table>().map_err(|error| bad_input!("{}", error.to_string().trim_end()))?);
    require!(!entries.is_empty(), "it sets no key");
    let mut seen = std::collections::HashSet::new();
    for (key, value) in &mut entries {
        require!(seen.insert(key.clone()), "`{key}` is set twice");
        if let Value::String(word) = value {
            *value = read_word(key, word);
        }
    }
    Ok(entries)
}

fn parse(text: &str) -> Result<Settings> {
    let (base, entries): (Entries, Entries) =
        read_entries(text)?.into_iter().partition(|(key, _)| key == "base");
    let task: Option<TaskKind> = (last(&entries, "task").cloned().map(Value::try_into).transpose())
        .map_err(|error: toml::de::Error| bad_input!("`task`: {}", error.message()))?;
    let word = |entries, key| Some(last(entries, key)?.as_str().unwrap_or_default());
    let mut settings = match word(&base, "base").or(word(&entries, "env.gym").map(Preset::for_gym)) {
        Some(name) => parse(Preset::named(name).context("`base`")?.text)?,
        None => deserialize(read_entries(Preset::named(task.unwrap_or(TaskKind::Track).preset())?.text)?)?,
    };
    if (settings.task, task) == (TaskKind::Track, Some(TaskKind::Custom)) {
        settings.task = TaskKind::Custom;
    }
    settings.changed(entries)
}

fn parse_override(text: &str) -> Result<(String, Value)> {
    let (key, value) =
        text.split_once('=').ok_or_else(|| bad_input!("`{text}` is not of the form key=value"))?;
    let key = key.trim().to_lowercase();
    Ok((key.clone(), read_word(&key, value)))
}
