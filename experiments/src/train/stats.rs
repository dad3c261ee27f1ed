//! What a task reports of its training, beside the loss.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The sum and the number of the values under each name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stats(BTreeMap<String, (f64, u64)>);

impl Stats {
    pub(crate) fn add(&mut self, name: &str, value: f64) {
        self.add_many(name.to_owned(), (value, 1));
    }

    pub(crate) fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(name, values)| self.add_many(name, values));
    }

    pub(crate) fn means(self) -> BTreeMap<String, f64> {
        self.0.into_iter().map(|(name, (sum, count))| (name, sum / count as f64)).collect()
    }

    /// JSON has no place for a value that is not finite, and the loss reports a divergence.
    fn add_many(&mut self, name: String, (sum, count): (f64, u64)) {
        if sum.is_finite() {
            let total = self.0.entry(name).or_default();
            *total = (total.0 + sum, total.1 + count);
        }
    }
}
