//! Configs as lists of dotted keys, such as `train.batch`, with their values.

use std::collections::HashSet;

use anyhow::Result;
use toml::{Table, Value};

use super::custom::CUSTOM_NAME;
use super::keys::{KWARGS, Key, Text, canonical};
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
        // An argument in quotes is meant as text.
        if let Value::String(text) = value
            && !key.starts_with(KWARGS)
        {
            *value = parse_value(key, text);
        }
    }
    Ok(entries)
}

/// The one reader of values, for files, `--set` and `--grid`.
pub(super) fn parse_value(key: &str, text: &str) -> Value {
    match Key::named(key).map_or(Text::Value, |key| key.text) {
        Text::Weights if [BUILTIN_NAME, PRETRAINED_NAME].contains(&text) => text.into(),
        Text::Encoder if text.starts_with("timm/") || text == CUSTOM_NAME => text.into(),
        // A run is resumed from any folder.
        Text::Path | Text::Weights | Text::Encoder => {
            std::path::absolute(text).unwrap_or_default().to_string_lossy().as_ref().into()
        }
        Text::Name => text.trim().trim_matches(['"', '\'']).into(),
        Text::Argument => {
            let text = text.trim();
            // Python writes True and False.
            let flag = text.to_lowercase().parse().ok().map(Value::Boolean);
            flag.or(text.parse().ok()).unwrap_or(text.into())
        }
        Text::Value => {
            let word = text.trim().trim_matches(['"', '\'']).to_lowercase();
            word.parse().or_else(|_| word.parse::<f64>().map(Value::Float)).unwrap_or(Value::String(word))
        }
    }
}

/// Flattens sections, and gives keys their [canonical] form.
pub(super) fn flatten(table: Table) -> Entries {
    flatten_under("", table)
}

fn flatten_under(prefix: &str, table: Table) -> Entries {
    let entries = |(key, value): (String, Value)| {
        let key = canonical(&format!("{prefix}{key}"));
        match value {
            Value::Table(section) if !prefix.starts_with(KWARGS) => {
                flatten_under(&format!("{key}."), section)
            }
            value => vec![(key, value)],
        }
    };
    table.into_iter().flat_map(entries).collect()
}

pub(super) fn nest(entries: Entries) -> Table {
    let mut root = Table::new();
    for (key, value) in entries {
        let mut path = Vec::from_iter(key.splitn(3, '.'));
        let name = path.pop().unwrap_or_default();
        let table = path.into_iter().fold(&mut root, |table, section| {
            let section = table.entry(section).or_insert_with(|| Table::new().into());
            section.as_table_mut().expect("checked keys name no section")
        });
        table.insert(name.to_owned(), value);
    }
    root
}
