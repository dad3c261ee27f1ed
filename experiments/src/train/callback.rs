//! What a training tells of its progress, and whom.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

/// Watches a training. Any closure of the same signature is one.
pub trait Callback: Send {
    /// Gets each row as it is logged. After a `Break` the run saves, is tested, and returns its result.
    fn on_log(&mut self, row: &LogRow) -> ControlFlow<()>;
}

impl<F: FnMut(&LogRow) -> ControlFlow<()> + Send> Callback for F {
    fn on_log(&mut self, row: &LogRow) -> ControlFlow<()> {
        self(row)
    }
}

/// How far a training or a video has come, for a program that draws a progress bar.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// What is counted: `episodes`, `steps` or `frames`.
    pub unit: &'static str,
    /// How many are done.
    pub done: u64,
    /// How many there will be, if that is known. The work has ended once `done` reaches it.
    pub total: Option<u64>,
    /// The last validation score, in words.
    pub note: &'a str,
}

/// A line of `metrics.jsonl`. That file holds no clock time, so equal runs give equal files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LogRow {
    /// The updates so far.
    pub update: u64,
    /// The episodes or images so far, unless the run counts steps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub episodes: Option<u64>,
    /// A game's steps so far.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<u64>,
    /// The mean since the last row.
    pub loss: f64,
    /// The last update's learning rate.
    pub lr: f64,
    /// The validation score, if one was due.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validation: Option<f64>,
    /// The means of the task's own measures since the last row.
    #[serde(flatten)]
    pub stats: BTreeMap<String, f64>,
    /// A game's speed. It is not in the file.
    #[serde(skip)]
    pub steps_per_second: Option<f64>,
}

impl LogRow {
    /// The episodes or the steps so far, whichever the run counts.
    pub(crate) fn seen(&self) -> u64 {
        self.steps.or(self.episodes).unwrap_or(0)
    }

    /// For the log, where there is no progress bar.
    pub(crate) fn summary(&self) -> String {
        let steps = self.steps.map(|steps| format!("{steps} steps"));
        let speed = self.steps_per_second.map(|speed| format!("{speed:.0} steps a second"));
        let stats = self.stats.iter().map(|(name, value)| format!("{} {value:.2}", name.replace('_', " ")));
        let parts = steps.into_iter().chain(speed).chain([format!("loss {:.4}", self.loss)]).chain(stats);
        parts.collect::<Vec<_>>().join(", ")
    }
}
