//! Configs as lists of dotted keys, such as `train.batch`, with their values.

use std::collections::HashSet;

use anyhow::Result;
use toml::{Table, Value};

use crate::error::{bad_input, require};

/// Where a run folder is expected, these name the trackers that come with the program.
pub(crate) const BUILTIN_NAME: &str = "builtin";
pub(crate) const PRETRAINED_NAME: &str = "pretrained";
/// The value of a key that asks for a part of the program's own.
pub(crate) const CUSTOM_NAME: &str = "custom";
/// The one key that is a table. Each of its entries is set as a key of its own, whose name keeps its letter case.
pub(crate) const KWARGS: &str = "env.kwargs";

/// Keys with their values, in order. A later entry overrides an earlier one.
pub(crate) type Entries = Vec<(String, Value)>;

pub(crate) fn get<'a>(entries: &'a Entries, key: &str) -> Option<&'a Value> {
    entries.iter().rev().find(|(name, _)| name == key).map(|(_, value)| value)
}

/// The value of a key that takes a word, in lower case.
pub(crate) fn word(entries: &Entries, key: &str) -> Option<String> {
    let value = get(entries, key)?;
    Some(value.as_str().map_or(value.to_string(), |word| word.trim().to_lowercase()))
}

pub(crate) fn from_toml(text: &str) -> Result<Entries> {
    let table = text.parse::<Table>().map_err(|error| bad_input!("{}", error.to_string().trim_end()))?;
    let entries = flatten(table);
    require!(!entries.is_empty(), "it sets no key");
    let mut seen = HashSet::new();
    for (key, _) in &entries {
        require!(seen.insert(key.clone()), "`{key}` is set twice");
    }
    Ok(entries)
}

/// How a key's value is read from text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Text {
    /// A number, a list, or else a word in any letter case.
    Value,
    /// A name that keeps its letter case.
    Name,
    /// Any value of TOML, or else a word that keeps its letter case.
    Argument,
    Path,
    /// A path, `builtin` or `pretrained`.
    Weights,
    /// A path, `timm/NAME` or `custom`.
    Encoder,
}

impl Text {
    /// The one reader of values, for files, `--set` and `--grid`.
    pub(crate) fn parse(self, text: &str) -> Value {
        match self {
            Self::Weights if [BUILTIN_NAME, PRETRAINED_NAME].contains(&text) => text.into(),
            Self::Encoder if text.starts_with("timm/") || text == CUSTOM_NAME => text.into(),
            // A run is resumed from any folder.
            Self::Path | Self::Weights | Self::Encoder => {
                std::path::absolute(text).unwrap_or_default().to_string_lossy().as_ref().into()
            }
            Self::Name => text.trim().trim_matches(['"', '\'']).into(),
            Self::Argument => {
                let text = text.trim();
                // Python writes True and False.
                let flag = text.to_lowercase().parse().ok().map(Value::Boolean);
                flag.or(text.parse().ok()).unwrap_or(text.into())
            }
            Self::Value => {
                let word = text.trim().trim_matches(['"', '\'']).to_lowercase();
                word.parse().or_else(|_| word.parse::<f64>().map(Value::Float)).unwrap_or(Value::String(word))
            }
        }
    }
}

/// The NAME of `env.kwargs.NAME`.
fn argument_name(key: &str) -> Option<&str> {
    let (table, name) = key.split_at_checked(KWARGS.len())?;
    name.strip_prefix('.').filter(|_| table.eq_ignore_ascii_case(KWARGS))
}

/// The name under which `key` is declared.
pub(crate) fn table_of(key: &str) -> &str {
    argument_name(key).map_or(key, |_| KWARGS)
}

/// A key as it is stored: in lower case, but for an argument's name.
pub(crate) fn canonical(key: &str) -> String {
    argument_name(key).map_or_else(|| key.to_lowercase(), |name| format!("{KWARGS}.{name}"))
}

/// Flattens sections, and gives keys their [canonical] form.
pub(crate) fn flatten(table: Table) -> Entries {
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

pub(crate) fn nest(entries: Entries) -> Table {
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
