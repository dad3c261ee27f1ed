//! An entry of the registry.

use std::sync::Arc;

use anyhow::Result;

use crate::keys::Keys;
use crate::train::TaskConfig;

pub(crate) struct TaskKind {
    /// The value of the key `task`.
    pub(crate) name: &'static str,
    /// The preset that gives the keys which a file of this task leaves out. It has no `base`.
    pub(crate) base: &'static str,
    pub(crate) presets: &'static [Preset],
    /// Declares, reads and checks its keys.
    pub(crate) read: fn(&mut Keys) -> Result<Arc<dyn TaskConfig>>,
}

/// A named config.
#[derive(Clone, Copy, Debug)]
pub struct Preset {
    /// What to pass as CONFIG.
    pub name: &'static str,
    /// Its commented TOML.
    pub text: &'static str,
}

impl Preset {
    /// What it does, in one line.
    pub fn summary(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches("# ")
    }
}

/// The presets of these names, from the folder `presets` beside the calling file.
macro_rules! presets {
    ($($name:literal),*) => {
        &[$($crate::tasks::kind::Preset { name: $name, text: include_str!(concat!("presets/", $name, ".toml")) }),*]
    };
}
pub(crate) use presets;
