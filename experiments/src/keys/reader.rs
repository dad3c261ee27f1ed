//! What a task has read of a config.

use serde::Serialize;
use toml::Value;

use super::entries::{Entries, Text};

/// What is known of a key once it has been read.
#[derive(Clone, Debug)]
pub(crate) struct Key {
    pub(crate) name: &'static str,
    /// It is empty for a [retired](Keys::retired) key.
    pub(crate) meaning: &'static str,
    /// The range of its values, in words. It is empty if the meaning names them.
    pub(crate) range: String,
    /// An option that is unset has none.
    pub(crate) value: Option<Value>,
    pub(crate) text: Text,
    /// A key that setting this one unsets.
    pub(crate) replaces: Option<&'static str>,
    /// The most demanding use of a checkpoint for which it may still change.
    pub(crate) free_for: LoadMode,
    /// The narrowest use of a config that still reads it.
    pub(crate) read_in: Usage,
    /// Why the rest of the config leaves it without effect.
    pub(crate) why_unused: Option<String>,
}

/// What a config is used for. Each use reads fewer keys than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Usage {
    /// Training with each optimizer in turn.
    AllRules,
    Training,
    Evaluation,
    /// `track`, `detect` and `predict`, on a user's own frames.
    Inference,
}

/// What a checkpoint is read for. Each use allows fewer keys to change than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LoadMode {
    /// To use it under its own config.
    AsSaved,
    /// To run its weights, perhaps in another environment.
    Evaluate,
    Resume,
}

/// The values that a config gives, and the keys that a task has read of them so far.
pub(crate) struct Keys {
    pub(super) given: Entries,
    pub(crate) read: Vec<Key>,
    /// Where the config does not do what its keys seem to say.
    pub(crate) notices: Vec<String>,
}

impl Keys {
    pub(crate) fn new(given: Entries) -> Self {
        Self { given, read: Vec::new(), notices: Vec::new() }
    }

    /// Says that the keys in `names`, which have spaces between them, have no effect if `condition` holds.
    pub(crate) fn unused_if(&mut self, condition: bool, cause: &str, names: &str) {
        for key in
            self.read.iter_mut().filter(|key| condition && names.split(' ').any(|name| name == key.name))
        {
            key.why_unused.get_or_insert_with(|| cause.to_owned());
        }
    }

    /// Replaces the value of a key that has been read, since others imply this one.
    pub(crate) fn imply<T: Serialize>(&mut self, name: &str, value: T) -> T {
        let key = self.read.iter_mut().find(|key| key.name == name).expect("the key has been read");
        key.value = Value::try_from(&value).ok();
        value
    }
}
