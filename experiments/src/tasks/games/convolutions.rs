//! The value of `model.convolutions`: layers, or `auto`.

use foveate_models::encoder::ConvSpec;
use serde::{Deserialize, Serialize};
use toml::Value;

const AUTO: &str = "auto";

/// `None` leaves the choice to the shape of a game's observations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub(super) struct Convolutions(pub(super) Option<Vec<ConvSpec>>);

impl TryFrom<Value> for Convolutions {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        if value.as_str() == Some(AUTO) {
            return Ok(Self(None));
        }
        value.try_into().map(Some).map(Self).map_err(|error: toml::de::Error| error.message().to_owned())
    }
}

impl From<Convolutions> for Value {
    fn from(Convolutions(layers): Convolutions) -> Self {
        layers.map_or(AUTO.into(), |layers| Value::try_from(layers).expect("they were read from TOML"))
    }
}
