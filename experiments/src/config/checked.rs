//! A config whose task has read and checked every key.

use std::any::Any;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use foveate_env::data::DataRecord;
use toml::Value;

use crate::keys::entries::{self, flatten, get, nest};
use crate::keys::{Entries, Key, Keys, LoadMode, Text, Usage};
use crate::tasks::TaskKind;
use crate::train::{Experiment, Setup, TaskConfig, TrainerConfig};
use crate::work::Work;

/// Everything that defines an experiment but its seed. Every value has been checked.
#[derive(Clone)]
pub struct Config {
    pub(super) kind: &'static TaskKind,
    pub(crate) task: Arc<dyn TaskConfig>,
    pub(super) keys: Vec<Key>,
    /// The keys that the user set. Presets and saved runs hold ignored keys too, and get no warning.
    pub(super) user_keys: Vec<String>,
    pub(super) notices: Vec<String>,
}

impl PartialEq for Config {
    fn eq(&self, other: &Self) -> bool {
        self.entries() == other.entries()
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.to_toml())
    }
}

/// A key in which two configs differ, with both values in words.
pub(crate) struct Difference {
    pub(crate) key: String,
    pub(crate) ours: String,
    pub(crate) theirs: String,
}

impl Config {
    /// Has the task `kind` read `entries`. It passes over keys that it does not have.
    pub(super) fn read(kind: &'static TaskKind, entries: Entries) -> Result<Self> {
        let mut keys = Keys::new(entries);
        let task = (kind.read)(&mut keys)?;
        Ok(Self { kind, task, keys: keys.read, user_keys: Vec::new(), notices: keys.notices })
    }

    /// The complete config, as valid input to [`load`](Self::load).
    pub fn to_toml(&self) -> String {
        nest(self.entries()).to_string()
    }

    /// An estimate of its whole training.
    pub fn training_work(&self) -> Work {
        self.task.training_work()
    }

    /// An estimate of its test.
    pub fn evaluation_work(&self) -> Work {
        self.task.evaluation_work()
    }

    /// The task's own config, if it is a `T`.
    pub(crate) fn task<T: TaskConfig>(&self) -> Option<&T> {
        (self.task.as_ref() as &dyn Any).downcast_ref()
    }

    pub(crate) fn trainer(&self) -> &TrainerConfig {
        self.task.trainer()
    }

    /// An experiment that no run remembers.
    pub(crate) fn build(&self, seed: u64, setup: &Setup) -> Result<Box<dyn Experiment>> {
        self.build_recorded(seed, setup, &mut DataRecord::default())
    }

    /// An experiment that reads its data as `data` says. A new record is filled in.
    pub(crate) fn build_recorded(
        &self,
        seed: u64,
        setup: &Setup,
        data: &mut DataRecord,
    ) -> Result<Box<dyn Experiment>> {
        self.trainer().kernels.scope(|| self.task.build(seed, setup, data))
    }

    /// The keys that have a value, section by section.
    pub(super) fn entries(&self) -> Entries {
        let values = self.keys.iter().filter_map(|key| Some((key.name.to_owned(), key.value.clone()?)));
        let mut entries = flatten(nest(values.collect()));
        let is_of = |key: &str, section| key.split('.').next() == Some(section);
        entries.sort_by_key(|(key, _)| ["env", "model", "train"].map(|section| !is_of(key, section)));
        entries.insert(0, ("task".to_owned(), self.kind.name.into()));
        entries
    }

    pub(super) fn key(&self, name: &str) -> Option<&Key> {
        self.keys.iter().find(|key| key.name == entries::table_of(name))
    }

    /// The text of a key. It is empty if the task has no such key.
    pub(crate) fn text(&self, name: &str) -> &str {
        self.key(name).and_then(|key| key.value.as_ref()?.as_str()).unwrap_or_default()
    }

    pub(crate) fn may_change(&self, name: &str, mode: LoadMode) -> bool {
        self.key(name).is_some_and(|key| mode <= key.free_for)
    }

    /// A copy without the keys of `section`, which so take their defaults.
    pub(crate) fn without_section(&self, section: &str) -> Result<Self> {
        let mut entries = self.entries();
        entries.retain(|(key, _)| key.split('.').next() != Some(section));
        Self::read(self.kind, entries)
    }

    /// A copy with the encoder and the sizes of `other`, but for those that the user set, if its task allows that.
    pub(crate) fn with_network_of(&self, other: &Self) -> Result<Self> {
        if !self.trainer().shares_networks || self.kind.name != other.kind.name {
            return Ok(self.clone());
        }
        let is_encoder = |name: &str| self.key(name).is_some_and(|key| key.text == Text::Encoder);
        let mut network = other.entries();
        network.retain(|(key, _)| {
            (is_encoder(key) || !self.may_change(key, LoadMode::Evaluate)) && !self.user_keys.contains(key)
        });
        Ok(Self {
            user_keys: self.user_keys.clone(),
            ..Self::read(self.kind, [self.entries(), network].concat())?
        })
    }

    /// As TOML, without the folders that a shared network learnt from, which mean nothing to whoever gets its weights.
    pub(crate) fn for_export(mut self) -> String {
        let is_shared = self.trainer().shares_networks;
        for key in
            self.keys.iter_mut().filter(|key| is_shared && matches!(key.text, Text::Path | Text::Weights))
        {
            if let Some(Value::String(path)) = &mut key.value
                && Path::new(path).is_absolute()
            {
                path.clear();
            }
        }
        self.to_toml()
    }

    /// A copy in which no key so far counts as set by the user.
    pub(crate) fn settled(self) -> Self {
        Self { user_keys: Vec::new(), ..self }
    }

    /// A line for each key that the user set and that has no effect.
    pub(crate) fn warnings(&self, usage: Usage) -> Vec<String> {
        let is_set = |key: &&Key| self.user_keys.iter().any(|name| entries::table_of(name) == key.name);
        let warning = |key: &Key| {
            let cause = match usage {
                Usage::AllRules if key.name.starts_with("optimizer.") => return None,
                _ if usage <= key.read_in => key.why_unused.as_deref()?,
                _ if key.read_in == Usage::Training => "only training reads it",
                _ => "only training and `eval` read it",
            };
            Some(format!("`{}` has no effect, since {cause}", key.name))
        };
        self.keys.iter().filter(is_set).filter_map(warning).collect()
    }

    /// Logs where the config does not do what its keys seem to say.
    pub(crate) fn log_notices(&self, usage: Usage) {
        self.notices.iter().for_each(|notice| tracing::info!("{notice}"));
        self.warnings(usage).iter().for_each(|warning| tracing::warn!("{warning}"));
    }

    pub(crate) fn differences(&self, other: &Self) -> Vec<Difference> {
        let [ours, theirs] = [self, other].map(Self::entries);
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
