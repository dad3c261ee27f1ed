//! The settings of a sweep, and grids of them.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::config::Config;
use crate::error::{bad_input, require};

pub(super) const MAX_TRIALS: usize = 10_000;

/// A config to be trained with several seeds.
#[derive(Clone, Debug)]
pub struct Setting {
    /// Also the name of its folder.
    pub(super) name: String,
    pub(super) config: Config,
}

impl Setting {
    pub(crate) fn new(name: String, config: Config) -> Self {
        Self { name, config }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn trial(&self, out: &Path, seed: u64) -> PathBuf {
        out.join(&self.name).join(format!("seed-{seed}"))
    }
}

/// Every combination of `axes`, each of the form `key=a,b`.
pub fn grid(config: &Config, axes: &[String]) -> Result<Vec<Setting>> {
    let mut points = vec![Vec::new()];
    let mut keys = Vec::new();
    for axis in axes.iter().map(|axis| axis.to_lowercase().replace([' ', '"', '\''], "")) {
        let (key, values) =
            axis.split_once('=').ok_or_else(|| bad_input!("`{axis}` is not of the form key=a,b"))?;
        let mut values: Vec<&str> = values.split(',').filter(|value| !value.is_empty()).collect();
        let mut seen = std::collections::HashSet::new();
        values.retain(|value| seen.insert(*value));
        require!(
            !["env.folder", "train.init"].contains(&key),
            "a grid cannot vary `{key}`: give each folder a sweep of its own"
        );
        require!(!values.is_empty(), "the grid gives `{key}` no value");
        require!(!keys.contains(&key.to_owned()), "the grid has `{key}` twice");
        require!(
            points.len() * values.len() <= MAX_TRIALS,
            "the grid is larger than the limit of {MAX_TRIALS} trials"
        );
        keys.push(key.to_owned());
        let extend = |point: &Vec<String>| {
            values
                .iter()
                .map(|value| [point.clone(), vec![format!("{key}={value}")]].concat())
                .collect::<Vec<_>>()
        };
        points = points.iter().flat_map(extend).collect();
    }
    let name = |point: &[String]| if point.is_empty() { "base".to_owned() } else { point.join(",") };
    points.iter().map(|point| Ok(Setting::new(name(point), config.with(point)?))).collect()
}
