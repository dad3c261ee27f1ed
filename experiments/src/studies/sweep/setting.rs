//! The settings of a sweep, and grids of them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use crc32c::crc32c;

use crate::config::{Config, Override};
use crate::error::require;

pub(super) const MAX_TRIALS: usize = 10_000;
/// File systems allow 255 bytes.
const MAX_FOLDER_NAME: usize = 240;

/// A config to be trained with several seeds.
#[derive(Clone, Debug)]
pub struct Setting {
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
        out.join(self.folder_name()).join(format!("seed-{seed}"))
    }

    /// Its name, unless that is no name for a file. Then a checksum keeps it apart from others.
    fn folder_name(&self) -> String {
        let mut name = self.name.replace(['/', '\\', ':', '*', '?', '<', '>', '|', '"'], "_");
        name.truncate(name.floor_char_boundary(MAX_FOLDER_NAME));
        if name == self.name { name } else { format!("{name}-{:08x}", crc32c(self.name.as_bytes())) }
    }
}

/// Every combination of `axes`, each of the form `key=a,b`. A value is read as an override reads it.
pub fn grid(config: &Config, axes: &[String]) -> Result<Vec<Setting>> {
    let mut points: Vec<Vec<Override>> = vec![Vec::new()];
    for axis in axes {
        let values = Override::parse_axis(axis)?;
        let key = &values[0].key;
        require!(points[0].iter().all(|earlier| earlier.key != *key), "the grid has `{key}` twice");
        require!(
            points.len() * values.len() <= MAX_TRIALS,
            "the grid is larger than the limit of {MAX_TRIALS} trials"
        );
        let extend = |point: Vec<Override>| {
            values.iter().map(move |value| [&point[..], std::slice::from_ref(value)].concat())
        };
        points = points.into_iter().flat_map(extend).collect();
    }
    let setting = |point: Vec<Override>| {
        let name = Vec::from_iter(point.iter().map(|value| value.label.as_str())).join(",");
        Ok(Setting::new(if point.is_empty() { "base".to_owned() } else { name }, config.with_parsed(point)?))
    };
    points.into_iter().map(setting).collect()
}
