//! The value of `env.motion`: one motion, or a mixture.

use foveate_env::clips::Motion;
use serde::{Deserialize, Serialize};
use toml::Value;

/// Written as `circle+walk`, which needs no quotes in a shell or a grid, or as a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub(super) struct Motions(pub(super) Vec<Motion>);

impl TryFrom<Value> for Motions {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let parts = match value {
            Value::String(words) => words.split(['+', ',']).map(Value::from).collect(),
            Value::Array(parts) => parts,
            other => vec![other],
        };
        let motion = |part: Value| {
            let word = part.as_str().map_or_else(|| part.to_string(), |word| word.trim().to_lowercase());
            Value::from(word).try_into().map_err(|error: toml::de::Error| error.message().to_owned())
        };
        let motions: Vec<Motion> = parts.into_iter().map(motion).collect::<Result<_, _>>()?;
        if motions.is_empty() { Err("it names no motion".to_owned()) } else { Ok(Self(motions)) }
    }
}

impl From<Motions> for Value {
    fn from(Motions(motions): Motions) -> Self {
        let names = motions.iter().map(|motion| format!("{motion:?}").to_lowercase());
        names.collect::<Vec<_>>().join("+").into()
    }
}
