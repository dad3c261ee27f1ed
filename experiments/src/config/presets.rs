//! The presets, which are compiled into the program.

use anyhow::Result;

use super::choices::TaskKind;
use super::suggest::nearest;
use crate::error::bad_input;

/// A named config.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Preset {
    /// What to pass as CONFIG.
    pub name: &'static str,
    /// Its commented TOML.
    pub text: &'static str,
}

macro_rules! presets {
    ($($name:literal),*) => {
        &[$(Preset { name: $name, text: include_str!(concat!("../../presets/", $name, ".toml")) }),*]
    };
}

/// Every preset.
pub const PRESETS: &[Preset] = presets![
    "track",
    "track-lstm",
    "track-ram",
    "track-pool",
    "track-mixed",
    "track-motions",
    "track-noisy",
    "track-occluded",
    "track-cluttered",
    "track-dark",
    "track-photos",
    "track-shapes",
    "track-digit",
    "track-pair",
    "track-video",
    "track-real",
    "track-pretrained",
    "track-builtin",
    "detect-digit",
    "mnist",
    "mnist-translated",
    "mnist-cluttered",
    "mnist-cluttered-100",
    "mnist-pairs",
    "mnist-sums",
    "svhn",
    "svhn-real",
    "svhn-conv",
    "svhn-full",
    "images",
    "photos",
    "megapixel",
    "catch-ram",
    "catch-dqn",
    "forage-dqn",
    "cartpole",
    "minatar-breakout",
    "pong",
    "dqn-pictures",
    "ppo",
    "ppo-retina",
    "minatar-retina",
    "pong-retina"
];

impl TaskKind {
    /// The preset that gives the keys which a file of this task leaves out. It has no `base`.
    pub(super) fn preset(self) -> &'static str {
        match self {
            Self::Track | Self::Custom => "track",
            Self::Digits => "mnist",
            Self::Svhn => "svhn-real",
            Self::Images => "images",
            Self::Photos => "photos",
            Self::Megapixel => "megapixel",
            Self::Catch => "catch-ram",
            Self::Dqn => "catch-dqn",
            Self::Ppo => "ppo",
            Self::Video => "track-pretrained",
        }
    }
}

impl Preset {
    /// The base for a Gymnasium environment that shows vectors, or of which nothing is known.
    pub(super) const FOR_VECTORS: &str = "cartpole";

    /// Finds a preset, or names the nearest one.
    pub fn named(name: &str) -> Result<Self> {
        let found = PRESETS.iter().find(|preset| preset.name.eq_ignore_ascii_case(name));
        let names = PRESETS.iter().map(|preset| preset.name);
        found.copied().ok_or_else(|| match nearest(name, names) {
            Some(near) => bad_input!("there is no preset `{name}`; the nearest is `{near}`"),
            None => bad_input!("there is no preset `{name}`: `foveate presets` lists them"),
        })
    }

    /// The base for a Gymnasium environment, if its id tells.
    pub(super) fn for_gym(id: &str) -> Option<&'static str> {
        let id = id.to_lowercase();
        let (module, name) = id.split_once(':').unwrap_or(("", &id));
        match name {
            _ if module == "ale_py" || name.starts_with("ale/") || name.contains("noframeskip") => {
                Some("pong")
            }
            _ if name.starts_with("minatar/") => Some("minatar-breakout"),
            _ => None,
        }
    }

    /// What it does, in one line.
    pub fn summary(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches("# ")
    }
}
