//! A user's problem, from JSON.

use std::path::Path;

use anyhow::Result;
use foveate_env::data::read_text;
use foveate_env::mdp::{Edge, Mdp};
use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer};

use crate::error::bad_input;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Problem {
    gamma: f64,
    start: Option<Index>,
    transitions: Vec<Transition>,
    #[serde(default, rename = "name")]
    _name: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Transition {
    from: Index,
    action: Index,
    to: Index,
    probability: f64,
    reward: f64,
}

/// A state or an action. Tables that went through floats write 3 as 3.0.
struct Index(usize);

impl<'de> Deserialize<'de> for Index {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = f64::deserialize(deserializer)?;
        let is_whole = f64::from(number as u32) == number;
        is_whole
            .then_some(Self(number as usize))
            .ok_or_else(|| D::Error::custom(format!("{number} is not a whole number from 0 to {}", u32::MAX)))
    }
}

pub(super) fn read(path: &Path) -> Result<Mdp> {
    let fault = |cause: &dyn std::fmt::Display| bad_input!("{}: {cause}", path.display());
    // Only keys are words here, so this frees their letter case.
    let mut text = read_text(path, 1024)?;
    text.make_ascii_lowercase();
    let Problem { gamma, start, transitions, .. } =
        serde_json::from_str(&text).map_err(|error| fault(&error))?;
    drop(text);
    let edge = |Transition { from, action, to, probability, reward }| Edge {
        from: from.0,
        action: action.0,
        to: to.0,
        probability,
        reward,
    };
    let edges: Vec<Edge> = transitions.into_iter().map(edge).collect();
    Mdp::new(gamma, start.map(|start| start.0), &edges).map_err(|error| fault(&error))
}
