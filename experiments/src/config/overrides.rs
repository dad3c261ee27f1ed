//! Keys and values from the command line.

use std::collections::HashSet;

use anyhow::Result;
use toml::Value;

use super::entries::parse_value;
use super::keys::{Key, Text, canonical};
use crate::error::{bad_input, require};

/// One key with one value.
#[derive(Clone)]
pub(crate) struct Override {
    pub(crate) key: String,
    value: Value,
    /// `key=value` as it was typed, but for what makes no difference.
    pub(crate) label: String,
}

impl Override {
    /// Reads `a.b=value`.
    pub(super) fn parse(text: &str) -> Result<Self> {
        let (key, value) =
            text.split_once('=').ok_or_else(|| bad_input!("`{text}` is not of the form key=value"))?;
        Ok(Self::new(key, value))
    }

    /// Reads `a.b=first,second`, and gives at least one. A comma in brackets or quotes belongs to its value.
    pub(crate) fn parse_axis(text: &str) -> Result<Vec<Self>> {
        let (key, values) =
            text.split_once('=').ok_or_else(|| bad_input!("`{text}` is not of the form key=a,b"))?;
        let mut depth = 0;
        let mut is_quoted = false;
        let mut ends_value = |character| {
            match character {
                '"' => is_quoted = !is_quoted,
                '[' => depth += 1,
                ']' => depth -= 1,
                _ => {}
            }
            character == ',' && depth == 0 && !is_quoted
        };
        let values = values.split(&mut ends_value).map(str::trim).filter(|value| !value.is_empty());
        let mut overrides: Vec<Self> = values.map(|value| Self::new(key, value.trim_matches('"'))).collect();
        let mut seen = HashSet::new();
        overrides.retain(|one| seen.insert((one.label.clone(), one.value.to_string())));
        require!(!overrides.is_empty(), "the grid gives `{key}` no value");
        Ok(overrides)
    }

    pub(super) fn into_entry(self) -> (String, Value) {
        (self.key, self.value)
    }

    fn new(key: &str, text: &str) -> Self {
        let key = canonical(key.trim());
        let label = match Key::named(&key).map_or(Text::Value, |key| key.text) {
            Text::Value => format!("{key}={}", text.to_lowercase().replace([' ', '\''], "")),
            _ => format!("{key}={text}"),
        };
        Self { value: parse_value(&key, text), key, label }
    }
}
