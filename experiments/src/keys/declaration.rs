//! A key that is being declared, and the values that it allows.

use std::fmt::Debug;
use std::ops::{RangeFull, RangeInclusive};
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::entries::{self, Text};
use super::reader::{Key, Keys, LoadMode, Usage};
use crate::error::{bad_input, require, require_within};

impl Keys {
    /// Declares a key that training and `eval` read. A task must declare the same keys whatever their values.
    ///
    /// `default` holds where no preset sets the key, and in every run that is older than the key, so it must never
    /// change. `allowed` is a range, `..` for any value, or the ranges of a list's length and of its items.
    pub(crate) fn key<T, A>(&mut self, name: &'static str, default: T, allowed: A) -> Declaration<'_, T, A> {
        let key = Key {
            name,
            meaning: "",
            range: String::new(),
            value: None,
            text: Text::Value,
            replaces: None,
            free_for: LoadMode::Evaluate,
            read_in: Usage::Evaluation,
            why_unused: None,
        };
        Declaration { keys: self, key, default, allowed }
    }

    /// Declares a [key](Self::key) that only training reads.
    pub(crate) fn training<T, A>(
        &mut self,
        name: &'static str,
        default: T,
        allowed: A,
    ) -> Declaration<'_, T, A> {
        self.key(name, default, allowed).with(|key| key.read_in = Usage::Training)
    }

    /// Declares a [key](Self::key) that also holds on a user's own frames.
    pub(crate) fn inference<T, A>(
        &mut self,
        name: &'static str,
        default: T,
        allowed: A,
    ) -> Declaration<'_, T, A> {
        self.key(name, default, allowed).with(|key| key.read_in = Usage::Inference)
    }

    /// Declares a [key](Self::key) on which the shapes or the meaning of the weights depend.
    pub(crate) fn network<T, A>(
        &mut self,
        name: &'static str,
        default: T,
        allowed: A,
    ) -> Declaration<'_, T, A> {
        self.inference(name, default, allowed).with(|key| key.free_for = LoadMode::AsSaved)
    }

    /// Declares keys that stored configs may hold, and that have no effect for this `cause`. Their values are dropped.
    pub(crate) fn retired<const N: usize>(&mut self, names: [&'static str; N], cause: &str) {
        for name in names {
            let key = self.inference(name, (), ..).free_on_resume().key;
            self.read.push(Key { why_unused: Some(cause.to_owned()), ..key });
        }
    }
}

#[must_use]
pub(crate) struct Declaration<'a, T, A> {
    keys: &'a mut Keys,
    key: Key,
    default: T,
    allowed: A,
}

impl<T, A> Declaration<'_, T, A> {
    fn with(mut self, change: impl FnOnce(&mut Key)) -> Self {
        change(&mut self.key);
        self
    }

    /// The key leaves the meaning of all a checkpoint's tensors alone.
    pub(crate) fn free_on_resume(self) -> Self {
        self.with(|key| key.free_for = LoadMode::Resume)
    }

    pub(crate) fn reads(self, text: Text) -> Self {
        self.with(|key| key.text = text)
    }

    pub(crate) fn replaces(self, other: &'static str) -> Self {
        self.with(|key| key.replaces = Some(other))
    }
}

impl<T: Serialize + DeserializeOwned, A: Allowed<T>> Declaration<'_, T, A> {
    /// Ends the declaration with the key's sentence in the manual, and gives its checked value.
    pub(crate) fn means(self, meaning: &'static str) -> Result<T> {
        let Self { keys, key, default, allowed } = self;
        let given = match entries::get(&keys.given, key.name) {
            Some(Value::String(text)) => Some(key.text.parse(text)),
            given => given.cloned(),
        };
        let value = given.map_or(Ok(default), convert);
        let value = value.map_err(|error| bad_input!("`{}`: {}", key.name, error.message()))?;
        allowed.check(key.name, &value)?;
        keys.read.push(Key {
            meaning,
            range: allowed.in_words(),
            value: Value::try_from(&value).ok(),
            ..key
        });
        Ok(value)
    }
}

impl Declaration<'_, String, RangeFull> {
    /// Ends the declaration of a path, which an empty text leaves unset.
    pub(crate) fn path_means(self, meaning: &'static str) -> Result<Option<PathBuf>> {
        self.means(meaning).map(|path| (!path.is_empty()).then(|| path.into()))
    }
}

impl Declaration<'_, Table, RangeFull> {
    /// Ends the declaration of a table, each of whose entries is set as a key of its own.
    pub(crate) fn entries_mean(self, meaning: &'static str) -> Table {
        let prefix = format!("{}.", self.key.name);
        let own = |(key, value): &(String, Value)| Some((key.strip_prefix(&prefix)?.into(), value.clone()));
        let table = Table::from_iter(self.keys.given.iter().filter_map(own));
        let value = Some(table.clone().into());
        self.keys.read.push(Key { meaning, value, text: Text::Argument, ..self.key });
        table
    }
}

fn convert<T: DeserializeOwned>(given: Value) -> Result<T, toml::de::Error> {
    // People write 1e5 for a count.
    let whole = given.as_float().filter(|number| number.fract() == 0.0);
    given.try_into().or_else(|error| whole.map_or(Err(error), |number| Value::from(number as i64).try_into()))
}

/// The values that a key may have.
pub(crate) trait Allowed<T> {
    fn check(&self, name: &str, value: &T) -> Result<()>;

    fn in_words(&self) -> String;
}

impl<T> Allowed<T> for RangeFull {
    fn check(&self, _: &str, _: &T) -> Result<()> {
        Ok(())
    }

    fn in_words(&self) -> String {
        String::new()
    }
}

impl<T: PartialOrd + Debug> Allowed<T> for RangeInclusive<T> {
    fn check(&self, name: &str, value: &T) -> Result<()> {
        require_within(name, value, self.start()..=self.end())
    }

    fn in_words(&self) -> String {
        let word = |end: &T| format!("{end:?}").trim_end_matches(".0").to_owned();
        format!("{} to {}", word(self.start()), word(self.end()))
    }
}

impl<T: PartialOrd + Debug> Allowed<Vec<T>> for (RangeInclusive<usize>, RangeInclusive<T>) {
    fn check(&self, name: &str, items: &Vec<T>) -> Result<()> {
        let ((lengths, range), length) = (self, items.len());
        require!(lengths.contains(&length), "`{name}` needs {} values, and has {length}", lengths.in_words());
        items.iter().try_for_each(|item| range.check(name, item))
    }

    fn in_words(&self) -> String {
        format!("{} values, each {}", self.0.in_words(), self.1.in_words())
    }
}
