//! Describes the keys for people, from their declarations.

use std::collections::BTreeMap;

use anyhow::Result;

use super::checked::Config;
use super::layers::Layers;
use crate::keys::Key;
use crate::tasks::{self, Preset};

/// The text of `preset`, and below it every key of its task as a comment, with its value and its meaning.
pub fn annotated_preset(preset: Preset) -> Result<String> {
    let mut text = format!("{}\n# Every key, with its value under this preset:\n", preset.text);
    for key in by_section(&Config::load(preset.name, &[""; 0])?) {
        let range = if key.range.is_empty() { String::new() } else { format!(" ({})", key.range) };
        text += &format!("#   {:<36} {}{range}\n", format!("{} = {}", key.name, value(key)), key.meaning);
    }
    Ok(text)
}

/// The manual's page of keys, in Markdown.
pub fn key_reference() -> Result<String> {
    let base = |kind| Ok(Layers::of_task(kind)?.base);
    let every: Vec<Config> = tasks::all().map(base).collect::<Result<_>>()?;
    let is_common = |key: &Key| {
        every.iter().all(|config| config.key(key.name).is_some_and(|own| own.meaning == key.meaning))
    };
    let mut page = "# Keys\n\nThis page is made from the keys' declarations. A default is the value under the task's own preset, \
        and `foveate presets PRESET` shows those of any other.\n[Config](config.md) explains the files.\n"
        .to_owned();
    page += &table("Every task", &every, is_common);
    for family in tasks::FAMILIES {
        let configs: Vec<Config> = family.iter().map(base).collect::<Result<_>>()?;
        let title = Vec::from_iter(family.iter().map(|kind| format!("`{}`", kind.name))).join(", ");
        page += &table(&title, &configs, |key| !is_common(key));
    }
    Ok(page)
}

fn table(title: &str, configs: &[Config], is_listed: impl Fn(&Key) -> bool) -> String {
    let mut keys = Vec::from_iter(
        configs
            .iter()
            .flat_map(|config| &config.keys)
            .filter(|key| !key.meaning.is_empty() && is_listed(key)),
    );
    keys.sort_by_key(|key| key.name);
    keys.dedup_by_key(|key| key.name);
    let mut text = format!("\n## {title}\n\n| Key | Default | Meaning | Values |\n|---|---|---|---|\n");
    for key in keys {
        let default = defaults(key.name, configs);
        text += &format!("| `{}` | {default} | {} | {} |\n", key.name, key.meaning, key.range);
    }
    text
}

/// The values of a key under `configs`, each with its tasks unless all of them have it.
fn defaults(name: &str, configs: &[Config]) -> String {
    let mut tasks_by_value = BTreeMap::<String, Vec<&str>>::new();
    for (task, key) in configs.iter().filter_map(|config| Some((config.kind.name, config.key(name)?))) {
        tasks_by_value.entry(value(key)).or_default().push(task);
    }
    let describe = |(value, tasks): (String, Vec<&str>)| match tasks.len() == configs.len() {
        true => format!("`{value}`"),
        false => format!("`{value}` ({})", tasks.join(", ")),
    };
    Vec::from_iter(tasks_by_value.into_iter().map(describe)).join("; ")
}

fn by_section(config: &Config) -> Vec<&Key> {
    let mut keys = Vec::from_iter(config.keys.iter().filter(|key| !key.meaning.is_empty()));
    keys.sort_by_key(|key| key.name.split('.').next());
    keys
}

fn value(key: &Key) -> String {
    key.value.as_ref().map_or("unset".to_owned(), ToString::to_string)
}
