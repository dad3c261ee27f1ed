//! Dotted keys such as `train.batch`, and which of them a task has.

use anyhow::Result;
use toml::{Table, Value};

use super::{Settings, TaskKind};
use crate::error::require;
use crate::inference::BUILTIN;

/// The keys that only the task `track` has.
#[rustfmt::skip]
const SCENE_KEYS: [&str; 26] = [
    "env.motion", "env.width", "env.height", "env.speed", "env.object", "env.objects", "env.size", "env.spin",
    "env.growth", "env.pulse", "env.background", "env.noise", "env.occluders", "env.camera", "env.lit", "env.dark",
    "model.span", "model.zoom", "model.zoom_rate", "model.aspect_rate", "model.turn", "model.classify",
    "model.matching", "model.memory", "model.reach", "train.jitter",
];

/// Keys with their values, in order. A later entry overrides an earlier one.
pub(super) type Entries = Vec<(String, Value)>;

/// Flattens sections. Keys become lower case.
pub(super) fn flatten(table: Table) -> Entries {
    let entries = |(key, value): (String, Value)| match value {
        Value::Table(section) => {
            flatten(section).into_iter().map(|(inner, value)| (format!("{key}.{inner}"), value)).collect()
        }
        value => vec![(key, value)],
    };
    table.into_iter().flat_map(entries).map(|(key, value)| (key.to_lowercase(), value)).collect()
}

/// What a word means under `key`: a path as it is, a number or list if it spells one, else itself in lower case.
pub(super) fn read_word(key: &str, word: &str) -> Value {
    if key == "env.folder" || key == "train.init" && word != BUILTIN {
        // A run is resumed from any folder.
        return std::path::absolute(word).unwrap_or_default().to_string_lossy().as_ref().into();
    }
    if key == "env.gym" {
        return word.trim().trim_matches(['"', '\'']).into();
    }
    let word = word.trim().to_lowercase();
    word.parse().or_else(|_| word.parse::<f64>().map(Value::Float)).unwrap_or(Value::String(word))
}

pub(super) fn nest(entries: Entries) -> Table {
    let mut table = Table::new();
    for (key, value) in entries {
        match key.split_once('.') {
            Some((section, inner)) => {
                let section = table.entry(section).or_insert_with(|| Table::new().into());
                section.as_table_mut().expect("checked keys name no section").insert(inner.to_owned(), value)
            }
            None => table.insert(key, value),
        };
    }
    table
}

pub(super) fn nearest<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> &'a str {
    // A key may be right but for its section, so the last part alone counts too.
    let last = |key: &str| key.rsplit('.').next().unwrap_or_default().to_owned();
    let likeness = |key: &str| {
        strsim::normalized_damerau_levenshtein(word, key) + strsim::jaro_winkler(&last(word), &last(key))
    };
    known.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}

impl TaskKind {
    pub(super) fn has(self, key: &str) -> bool {
        match key {
            "env.game" | "env.gym" | "env.copies" | "env.stack" | "env.sticky" | "env.timeout" => {
                self == Self::Dqn
            }
            "model.hidden" | "train.steps" => self == Self::Dqn,
            _ if key.starts_with("dqn.") => self == Self::Dqn,
            "env.max_steps" | "model.convolutions" | "train.discount" if self == Self::Dqn => true,
            "model.kernels" | "train.batch" => true,
            _ if self == Self::Dqn => {
                !["env.", "model.", "train."].iter().any(|section| key.starts_with(section))
            }
            _ if SCENE_KEYS.contains(&key) => self == Self::Track,
            "env.clutter" | "env.folder" | "env.colour" | "env.first_gaze" if self == Self::Track => true,
            "model.kind" | "model.convolutions" if self == Self::Track => true,
            "env.max_steps" | "train.method" | "train.pool" | "train.init" => self.tracks(),
            "env.clutter" | "env.puzzle" | "train.guide_weight" => self == Self::Digits,
            "env.canvas" => matches!(self, Self::Digits | Self::Images),
            "env.extra" => self == Self::Svhn,
            "env.folder" | "env.colour" => self == Self::Images,
            "env.glimpses" | "env.first_gaze" | "env.shift" | "env.distort" => self.classifies(),
            "model.kind" | "model.relative" | "model.convolutions" => self.classifies(),
            "model.context" | "model.context_convolutions" => self.classifies(),
            "train.reward" | "train.spread_weight" | "train.spread_reach" => self.classifies(),
            "train.gaze" | "train.early_weight" | "train.stop_at_error" => self.classifies(),
            "train.std_decay" => !self.tracks(),
            "train.discount" => self != Self::Catch,
            "train.lambda" | "train.entropy_weight" => self == Self::Catch,
            _ => true,
        }
    }
}

impl Settings {
    /// The keys of this task that have a value.
    pub(super) fn entries(&self) -> Entries {
        let table = Table::try_from(self).expect("settings are TOML");
        let unused = if self.env.gym.is_empty() { "env.gym" } else { "env.game" };
        flatten(table).into_iter().filter(|(key, _)| self.task.has(key) && key != unused).collect()
    }

    pub(super) fn check_key(&self, key: &str) -> Result<()> {
        // TOML leaves out the options that are unset, and JSON does not.
        let all = serde_json::to_value(self)?;
        let sections =
            all.as_object().into_iter().flatten().filter_map(|(name, keys)| Some((name, keys.as_object()?)));
        let keys = sections.flat_map(|(name, keys)| keys.keys().map(move |key| format!("{name}.{key}")));
        let (known, foreign): (Vec<String>, Vec<String>) =
            keys.chain(["task".to_owned()]).partition(|key| self.task.has(key));
        let (closest, is_key) =
            (nearest(key, known.iter().map(String::as_str)), |other: &String| other == key);
        require!(
            !foreign.iter().any(is_key),
            "`{key}` does not apply to the task {}; the nearest key that does is `{closest}`",
            all["task"]
        );
        require!(known.iter().any(is_key), "unknown key `{key}`; the nearest valid one is `{closest}`");
        Ok(())
    }
}
