//! A checked config, and the ways to come by one.

use std::path::Path;

use anyhow::{Context, Result};
use foveate_env::data::read_text;
use foveate_models::optimizers::{OptimizerConfig, Rule};
use toml::Value;

use super::choices::TaskKind;
use super::custom::CustomPart;
use super::entries::{self, Entries, get, nest};
use super::file::ConfigFile;
use super::keys::{KEYS, Key, LoadMode, Usage};
use super::overrides::Override;
use super::presets::Preset;
use super::typed::ExperimentConfig;
use super::{gym_base, layers};
use crate::work::Work;

const NO_OVERRIDES: &[&str] = &[];

/// Everything that defines an experiment but its seed. Every value has been checked.
#[derive(Clone, Debug)]
pub struct Config {
    file: ConfigFile,
    /// The keys that the user set. Presets and saved runs hold ignored keys too, and get no warning.
    user_keys: Vec<String>,
    /// The key that turned `model.kind` from ram into dram.
    dram_cause: Option<&'static str>,
}

impl PartialEq for Config {
    fn eq(&self, other: &Self) -> bool {
        self.file == other.file
    }
}

/// A key in which two configs differ, with both values in words.
pub(crate) struct Difference {
    pub(crate) key: String,
    pub(crate) ours: String,
    pub(crate) theirs: String,
}

fn parse_all(overrides: &[impl AsRef<str>]) -> Result<Entries> {
    overrides.iter().map(|text| Override::parse(text.as_ref()).map(Override::into_entry)).collect()
}

impl Config {
    /// An estimate of its whole training.
    pub fn training_work(&self) -> Work {
        self.file.training_work()
    }

    /// An estimate of its test.
    pub fn evaluation_work(&self) -> Work {
        self.file.evaluation_work()
    }

    /// Loads a preset by name or a TOML file by path, and applies overrides of the form `a.b=value`.
    ///
    /// A file with `env.gym` and neither `base` nor `task` opens that environment, to choose its base.
    pub fn load(source: &str, overrides: &[impl AsRef<str>]) -> Result<Self> {
        let path = Path::new(source);
        let suffix = if overrides.is_empty() { "" } else { " with its overrides" };
        let context = || format!("{source}{suffix}");
        let overrides = parse_all(overrides).with_context(context)?;
        let config = match Preset::named(source) {
            Ok(preset) => Self::unchecked(layers::parse(preset.text, None)?.0, Vec::new()),
            Err(error) if !path.exists() && path.extension().is_none() => {
                return Err(error.context(format!("no file {source}")));
            }
            Err(_) => Self::read(&read_text(path, 1)?, &overrides).with_context(|| source.to_owned())?,
        };
        config.with_entries(overrides).with_context(context)
    }

    /// Reads a config from TOML text.
    pub fn from_toml(text: &str) -> Result<Self> {
        Self::read(text, &Entries::new())?.with(NO_OVERRIDES)
    }

    /// A user's file, before its `overrides` and its checks.
    fn read(text: &str, overrides: &Entries) -> Result<Self> {
        let (file, user_keys) = layers::parse(text, gym_base::by_spaces(text, overrides)?)?;
        Ok(Self::unchecked(file, user_keys))
    }

    /// Reads a run's own config. A key that is newer than the run takes its neutral value, and not its preset's.
    pub(crate) fn from_saved(text: &str) -> Result<Self> {
        let layered = Self::from_toml(text)?.file;
        // A file that was edited down to a few keys is no whole config, and takes the rest from its preset.
        let file = layers::deserialize(entries::from_toml(text)?).unwrap_or(layered);
        Self::unchecked(file, Vec::new()).with(NO_OVERRIDES)
    }

    fn unchecked(file: ConfigFile, user_keys: Vec<String>) -> Self {
        Self { file, user_keys, dram_cause: None }
    }

    /// A copy with overrides of the form `a.b=value`.
    pub fn with(&self, overrides: &[impl AsRef<str>]) -> Result<Self> {
        self.with_entries(parse_all(overrides)?)
    }

    pub(crate) fn with_parsed(&self, overrides: Vec<Override>) -> Result<Self> {
        self.with_entries(overrides.into_iter().map(Override::into_entry).collect())
    }

    fn with_entries(&self, changes: Entries) -> Result<Self> {
        let user_keys = self.user_keys.iter().chain(changes.iter().map(|(key, _)| key)).cloned().collect();
        let file = self.file.with(changes)?;
        let dram_cause = file.key_that_needs_dram().or(self.dram_cause);
        let file = file.with_implied_keys();
        file.validate()?;
        Ok(Self { file, user_keys, dram_cause })
    }

    /// A copy with a whole other `[optimizer]` section, which the caller has checked.
    pub(crate) fn with_optimizer(mut self, optimizer: OptimizerConfig) -> Self {
        self.file.optimizer = optimizer;
        self
    }

    pub(crate) fn unmet_need_of(&self, part: CustomPart) -> Option<&'static str> {
        self.file.unmet_need_of(part)
    }

    /// A copy that needs no program's optimizer, for uses that make no update.
    pub(crate) fn without_custom_optimizer(&self) -> Self {
        match self.file.optimizer.rule {
            Rule::Custom => self.clone().with_optimizer(OptimizerConfig::default()),
            _ => self.clone(),
        }
    }

    /// A copy with the encoder and the sizes of the video tracker `other`, but for those that the user set.
    pub(crate) fn with_network_of(&self, other: &Self) -> Result<Self> {
        if [self, other].iter().any(|config| config.file.task != TaskKind::Video) {
            return Ok(self.clone());
        }
        let mut network = other.file.entries();
        network.retain(|(key, _)| {
            (key == "model.encoder" || !LoadMode::Evaluate.may_change(key)) && !self.user_keys.contains(key)
        });
        Self { file: self.file.with(network)?, ..self.clone() }.with(NO_OVERRIDES)
    }

    /// The complete config, as valid input to [`load`](Self::load).
    pub fn to_toml(&self) -> String {
        nest(self.file.entries()).to_string()
    }

    /// What tasks and trainers see of it.
    pub(crate) fn resolve(&self) -> ExperimentConfig {
        self.file.resolve()
    }

    /// Whether it names a folder or a Gymnasium environment, whose reading a run records.
    pub(crate) fn reads_users_data(&self) -> bool {
        !self.file.env.folder.is_empty() || !self.file.env.gym.is_empty()
    }

    /// A copy without the folders that a video tracker learnt from, which mean nothing to whoever gets its weights.
    pub(crate) fn for_export(mut self) -> Self {
        if self.file.task == TaskKind::Video {
            let ConfigFile { env, train, .. } = &mut self.file;
            let paths =
                [&mut env.videos, &mut env.folder, &mut env.masks, &mut train.init, &mut train.teacher];
            paths.into_iter().filter(|path| Path::new(path).is_absolute()).for_each(String::clear);
        }
        self
    }

    /// A copy in which no key so far counts as set by the user.
    pub(crate) fn settled(self) -> Self {
        Self { user_keys: Vec::new(), ..self }
    }

    /// A line for each key that the user set and that has no effect.
    pub(crate) fn warnings(&self, usage: Usage) -> Vec<String> {
        let user_keys = Vec::from_iter(self.user_keys.iter().filter_map(|name| Some(Key::named(name)?.name)));
        let set = KEYS.iter().filter(|key| user_keys.contains(&key.name));
        set.filter_map(|key| {
            Some(format!("`{}` has no effect, since {}", key.name, key.why_unused(&self.file, usage)?))
        })
        .collect()
    }

    /// Logs where the config does not do what its keys seem to say.
    pub(crate) fn log_notices(&self, usage: Usage) {
        if let Some(key) = self.dram_cause {
            tracing::info!("`model.kind` is dram, since ram cannot do what `{key}` asks for");
        }
        self.warnings(usage).iter().for_each(|warning| tracing::warn!("{warning}"));
    }

    pub(crate) fn differences(&self, other: &Self) -> Vec<Difference> {
        let ours = self.file.entries();
        let theirs = other.file.entries();
        let show = |entries, key| get(entries, key).map_or("unset".to_owned(), Value::to_string);
        let only_theirs = theirs.iter().filter(|(key, _)| get(&ours, key).is_none());
        (ours.iter().chain(only_theirs))
            .map(|(key, _)| Difference {
                key: key.clone(),
                ours: show(&ours, key),
                theirs: show(&theirs, key),
            })
            .filter(|difference| difference.ours != difference.theirs)
            .collect()
    }
}
