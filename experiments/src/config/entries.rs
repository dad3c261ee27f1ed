//! Configs as lists of dotted keys, such as `train.batch`, with their values.

use std::collections::HashSet;

use anyhow::Result;
use toml::{Table, Value};

use super::keys::{Key, Text};
use crate::error::{bad_input, require};

/// Where a run folder is expected, these name the trackers that come with the program.
pub(crate) const BUILTIN_NAME: &str = "builtin";
pub(crate) const PRETRAINED_NAME: &str = "pretrained";

/// Keys with their values, in order. A later entry overrides an earlier one.
pub(super) type Entries = Vec<(String, Value)>;

pub(super) fn get<'a>(entries: &'a Entries, key: &str) -> Option<&'a Value> {
    entries.iter().rev().find(|(name, _)| name == key).map(|(_, value)| value)
}

pub(super) fn from_toml(text: &str) -> Result<Entries> {
    let table = text.parse::<Table>().map_err(|error| bad_input!("{}", error.to_string().trim_end()))?;
    let mut entries = flatten(table);
    require!(!entries.is_empty(), "it sets no key");
    let mut seen = HashSet::new();
    for (key, value) in &mut entries {
        require!(seen.insert(key.clone()), "`{key}` is set twice");
        if let Value::String(text) = value {
            *value = parse_value(key, text);
        }
    }
    Ok(entries)
}

/// The one reader of values, for files, `--set` and `--grid`.
pub(super) fn parse_value(key: &str, text: &str) -> Value {
    match Key::named(key).map_or(Text::Value, |key| key.text) {
        Text::Weights if [BUILTIN_NAME, PRETRAINED_NAME].contains(&text) => text.into(),
        Text::Encoder if text.starts_with("timm/") => text.into(),
        // A run is resumed from any folder.
        Text::Path | Text::Weights | Text::Encoder => {
            std::path::absolute(text).unwrap_or_default().to_string_lossy().as_ref().into()
        }
        Text::Name => text.trim().trim_matches(['"', '\'']).into(),
        Text::Value => {
            let word = text.trim().trim_matches(['"', '\'']).to_lowercase();
            word.parse().or_else(|_| word.parse::<f64>().map(Value::Float)).unwrap_or(Value::String(word))
        }
    }
}

/// Flattens sections. Keys become lower case.
pub(super) fn flatten(table: Table) -> Entries {
    let entries = |(key, value): (String, Value)| match value {
        Value::Table(section) => {
            flatten(section).into_iter().map(|(inner, value)| (format!("{key}.{inner}"), value)).collect()
        }
        value => vec![(key, value)],
    };
    table.into_iter().flat_map(entries).map(|(key, value)| (key.to_lowercase(), value)).collect()
}

pub(super) fn nest(entries: Entries) -> Table {
    let mut table = Table::new();
    for (key, value) in entries {
        match key.split_once('.') {
            Some((section, inner)) => {
                let section = table.entry(section).or_insert_with(|| Table::new().into());
                section.as_table_mut().expect("checked keys name no section").insert(inner.to_owned(), value)
            }
            None => table.insert(key, value),
        };
    }
    table
}
