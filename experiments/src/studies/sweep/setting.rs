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
    /// Each key of its grid, with its value as it was typed.
    pub(super) point: Vec<(String, String)>,
}

impl Setting {
    pub(crate) fn new(name: String, config: Config) -> Self {
        Self { name, config, point: Vec::new() }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn trial(&self, out: &Path, seed: u64) -> PathBuf {
        out.join(file_name(&self.name)).join(format!("seed-{seed}"))
    }

    /// Its value of a key of the grid, or nothing.
    pub(super) fn value(&self, key: &str) -> &str {
        self.point.iter().find(|(own, _)| own == key).map_or("", |(_, value)| value)
    }
}

/// `text`, unless that is no name for a file. Then a checksum keeps it apart from others.
pub(super) fn file_name(text: &str) -> String {
    let mut name = text.replace(['/', '\\', ':', '*', '?', '<', '>', '|', '"'], "_");
    name.truncate(name.floor_char_boundary(MAX_FOLDER_NAME));
    if name == text { name } else { format!("{name}-{:08x}", crc32c(text.as_bytes())) }
}

/// Every combination of `axes`, each of the form `key=a,b`. A value is read as an override reads it.
pub fn grid(config: &Config, axes: &[String]) -> Result<Vec<Setting>> {
    let mut points: Vec<Vec<Override>> = vec![Vec::new()];
    for axis in axes {
        let values = Override::parse_axis(axis, config)?;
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
        let typed = |Override { key, label, .. }: &Override| (key.clone(), label[key.len() + 1..].to_owned());
        Ok(Setting {
            name: if point.is_empty() { "base".to_owned() } else { name },
            point: point.iter().map(typed).collect(),
            config: config.with_parsed(point)?,
        })
    };
    points.into_iter().map(setting).collect()
}
