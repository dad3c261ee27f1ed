//! Keys and values from the command line.

use std::collections::HashSet;

use anyhow::Result;
use toml::Value;

use super::checked::Config;
use crate::error::{bad_input, require};
use crate::keys::Text;
use crate::keys::entries::{KWARGS, canonical, table_of};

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
        Ok(Self::new(key, value, Text::Name))
    }

    /// Reads `a.b=first,second`, and gives at least one. A comma in brackets or quotes belongs to its value.
    pub(crate) fn parse_axis(text: &str, config: &Config) -> Result<Vec<Self>> {
        let (key, values) =
            text.split_once('=').ok_or_else(|| bad_input!("`{text}` is not of the form key=a,b"))?;
        let kind = config.key(&canonical(key.trim())).map_or(Text::Value, |key| key.text);
        let mut depth = 0;
        let mut is_quoted = false;
        let mut is_escaped = false;
        let mut ends_value = |character| {
            match character {
                _ if std::mem::take(&mut is_escaped) => {}
                '\\' => is_escaped = is_quoted,
                '"' => is_quoted = !is_quoted,
                _ if is_quoted => {}
                '[' => depth += 1,
                ']' => depth -= 1,
                _ => {}
            }
            character == ',' && depth == 0 && !is_quoted
        };
        let values = values.split(&mut ends_value).map(str::trim).filter(|value| !value.is_empty());
        let mut overrides: Vec<Self> = values.map(|value| Self::new(key, &unquoted(value), kind)).collect();
        let mut seen = HashSet::new();
        overrides.retain(|one| seen.insert(one.label.clone()));
        require!(!overrides.is_empty(), "the grid gives `{key}` no value");
        Ok(overrides)
    }

    pub(super) fn into_entry(self) -> (String, Value) {
        (self.key, self.value)
    }

    fn new(key: &str, text: &str, kind: Text) -> Self {
        let key = canonical(key.trim());
        let label = match kind {
            Text::Value => format!("{key}={}", text.to_lowercase().replace([' ', '\''], "")),
            _ => format!("{key}={text}"),
        };
        // In a file, an argument in quotes is meant as text, so its key leaves text as it is.
        let value = if table_of(&key) == KWARGS { Text::Argument.parse(text) } else { text.into() };
        Self { value, key, label }
    }
}

/// The text of a TOML string. Anything else only loses its quotes, such as a Windows path in them.
fn unquoted(value: &str) -> String {
    match value.parse() {
        Ok(Value::String(text)) if value.contains("\\\"") => text,
        _ => value.trim_matches('"').to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_and_brackets_in_a_quoted_value_end_nothing() {
        let values = Override::parse_axis(
            r#"env.kwargs.k="a\"b","[c","d,e""#,
            &Config::load("ppo", &[""; 0]).unwrap(),
        )
        .unwrap();
        assert_eq!(
            Vec::from_iter(values.iter().map(|one| one.value.as_str().unwrap())),
            ["a\"b", "[c", "d,e"]
        );
    }
}
