//! Builds a config file in layers: its task's preset, its `base`, its own keys, then overrides.

use anyhow::{Context, Result};
use toml::{Table, Value};

use super::choices::TaskKind;
use super::entries::{self, Entries, flatten, get, nest};
use super::file::ConfigFile;
use super::keys::{KEYS, KWARGS, Key};
use super::presets::Preset;
use super::suggest::nearest;
use crate::error::{bad_input, require};

/// The file that `text` describes, and the keys in which it departs from its base.
///
/// `gym_base` is the preset for its Gymnasium environment, if that has been asked.
pub(super) fn parse(text: &str, gym_base: Option<&str>) -> Result<(ConfigFile, Vec<String>)> {
    let (base, own): (Entries, Entries) =
        entries::from_toml(text)?.into_iter().partition(|(key, _)| key == "base");
    let task: Option<TaskKind> = (get(&own, "task").cloned().map(Value::try_into).transpose())
        .map_err(|error: toml::de::Error| bad_input!("`task`: {}", error.message()))?;
    let word = |entries, key| Some(get(entries, key)?.as_str().unwrap_or_default());
    let gym = word(&own, "env.gym").filter(|_| task != Some(TaskKind::Ppo));
    let by_id = gym.map(|id| Preset::for_gym(id).unwrap_or(Preset::FOR_VECTORS));
    let mut base = match word(&base, "base").or(gym_base).or(by_id) {
        Some(name) => parse(Preset::named(name).context("`base`")?.text, None)?.0,
        None => {
            let preset = Preset::named(task.unwrap_or(TaskKind::Track).preset())?;
            deserialize(entries::from_toml(preset.text)?)?
        }
    };
    if base.task == TaskKind::Track && task == Some(TaskKind::Custom) {
        base.task = TaskKind::Custom;
    }
    let file = base.with(own)?;
    let inherited = base.entries();
    let changed = file.entries().into_iter().filter(|(key, value)| get(&inherited, key) != Some(value));
    Ok((file, changed.map(|(key, _)| key).collect()))
}

/// Keys that `entries` lacks take their neutral values.
pub(super) fn deserialize(entries: Entries) -> Result<ConfigFile> {
    serde_path_to_error::deserialize(nest(entries))
        .map_err(|error| bad_input!("`{}`: {}", error.path(), error.inner().message()))
}

impl ConfigFile {
    /// The keys of this task that have a value.
    pub(super) fn entries(&self) -> Entries {
        let table = Table::try_from(self).expect("a config is TOML");
        let other_game = if self.env.gym.is_empty() { "env.gym" } else { "env.game" };
        let applies = |name: &str| Key::named(name).is_some_and(|key| key.tasks.contains(&self.task));
        flatten(table).into_iter().filter(|(key, _)| applies(key) && key != other_game).collect()
    }

    pub(super) fn with(&self, changes: Entries) -> Result<Self> {
        let mut entries = self.entries();
        if get(&changes, "env.game").is_some() {
            require!(
                get(&changes, "env.gym").is_none(),
                "`env.game` and `env.gym` each name a game: keep one"
            );
            entries.retain(|(key, _)| key != "env.gym");
        }
        for (key, value) in changes {
            self.require_key(&key)?;
            require!(key != KWARGS, "`{KWARGS}` is a table: set each argument as `{KWARGS}.NAME`");
            let current = get(&entries, &key);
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

    fn require_key(&self, name: &str) -> Result<()> {
        let applies = |key: &&Key| key.tasks.contains(&self.task);
        let near = || nearest(name, KEYS.iter().filter(applies).map(|key| key.name));
        let hint = || near().map(|near| format!("; the nearest valid key is `{near}`")).unwrap_or_default();
        match Key::named(name) {
            Some(key) if applies(&key) => Ok(()),
            Some(key) => Err(bad_input!(
                "`{name}` does not apply to the task {}, only to {}{}",
                serde_json::to_value(self.task)?,
                serde_json::to_value(key.tasks)?,
                hint()
            )),
            None => Err(bad_input!("unknown key `{name}`{}", hint())),
        }
    }
}
