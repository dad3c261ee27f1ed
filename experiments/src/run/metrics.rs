//! `metrics.jsonl` and its twin for TensorBoard.

use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::folder::Run;
use super::tensorboard;

/// A line of `metrics.jsonl`. It holds no clock time, so equal runs give equal files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LogRow {
    pub(crate) update: u64,
    /// A run counts one of these two.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) episodes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) steps: Option<u64>,
    /// The mean since the last row.
    pub(crate) loss: f64,
    pub(crate) lr: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) validation: Option<f64>,
    /// The means of the task's own measures since the last row.
    #[serde(flatten)]
    pub(super) stats: BTreeMap<String, f64>,
    /// It goes to TensorBoard alone.
    #[serde(skip)]
    pub(super) steps_per_second: Option<f64>,
}

impl LogRow {
    /// The episodes or the steps so far, whichever the run counts.
    pub(crate) fn seen(&self) -> u64 {
        self.steps.or(self.episodes).unwrap_or(0)
    }

    /// For the log, where there is no progress bar.
    pub(super) fn summary(&self) -> String {
        let steps = self.steps.map(|steps| format!("{steps} steps"));
        let speed = self.steps_per_second.map(|speed| format!("{speed:.0} steps a second"));
        let stats = self.stats.iter().map(|(name, value)| format!("{} {value:.2}", name.replace('_', " ")));
        let parts = steps.into_iter().chain(speed).chain([format!("loss {:.4}", self.loss)]).chain(stats);
        parts.collect::<Vec<_>>().join(", ")
    }

    fn to_event(&self) -> Vec<u8> {
        let scalars = [
            ("loss", Some(self.loss)),
            ("lr", Some(self.lr)),
            ("validation", self.validation),
            ("steps_per_second", self.steps_per_second),
        ];
        let scalars = scalars.into_iter().filter_map(|(tag, value)| Some((tag, value?)));
        let stats = self.stats.iter().map(|(tag, &value)| (tag.as_str(), value));
        tensorboard::scalars(self.steps.unwrap_or(self.update), scalars.chain(stats))
    }
}

impl Run {
    /// The rows so far. A damaged line is left out.
    pub(crate) fn metrics(&self) -> Result<Vec<LogRow>> {
        let path = self.path().join("metrics.jsonl");
        let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let parse = |(line, number): (&[u8], usize)| {
            let warn = |error: &_| tracing::warn!("skipped {}, line {number}: {error}", path.display());
            serde_json::from_slice(line).inspect_err(warn).ok()
        };
        Ok(bytes.split_inclusive(|&byte| byte == b'\n').zip(1..).filter_map(parse).collect())
    }
}

pub(super) struct Metrics {
    lines: Log,
    events: Log,
}

impl Metrics {
    /// Opens both files, cut back to the lengths that a checkpoint recorded.
    pub(super) fn open(run: &Run, [lines_length, events_length]: [u64; 2]) -> Result<Self> {
        let mut lines = Log::open(run.path().join("metrics.jsonl"), lines_length)?;
        if lines.length < lines_length {
            tracing::warn!(
                "{} is shorter than its checkpoint recorded, so it lacks rows",
                lines.path.display()
            );
            let last_newline = fs::read(&lines.path)?.iter().rposition(|&byte| byte == b'\n');
            lines = Log::open(lines.path, last_newline.map_or(0, |at| at as u64 + 1))?;
        }
        let mut events = Log::open(run.path().join("events.out.tfevents.foveate"), events_length)?;
        // TensorBoard stops at half a record, so a file that was cut is written anew.
        if events.length < events_length || events.length == 0 {
            events = Log::open(events.path, 0)?;
            events.append(&tensorboard::preamble())?;
            run.metrics()?.iter().try_for_each(|row| events.append(&row.to_event()))?;
        }
        Ok(Self { lines, events })
    }

    pub(super) fn append(&mut self, row: &LogRow) -> Result<()> {
        self.lines.append((serde_json::to_string(row)? + "\n").as_bytes())?;
        self.events.append(&row.to_event())
    }

    /// Makes the rows durable before a checkpoint counts on them, and returns the lengths.
    pub(super) fn sync(&self) -> Result<[u64; 2]> {
        for log in [&self.lines, &self.events] {
            log.file.sync_data().with_context(|| log.failure())?;
        }
        Ok([self.lines.length, self.events.length])
    }
}

struct Log {
    path: PathBuf,
    file: File,
    length: u64,
}

impl Log {
    fn open(path: PathBuf, length: u64) -> Result<Self> {
        let open = || -> std::io::Result<(File, u64)> {
            let file = OpenOptions::new().create(true).append(true).open(&path)?;
            let length = length.min(file.metadata()?.len());
            file.set_len(length)?;
            Ok((file, length))
        };
        let (file, length) = open().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { path, file, length })
    }

    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.length += bytes.len() as u64;
        self.file.write_all(bytes).with_context(|| self.failure())
    }

    fn failure(&self) -> String {
        format!("cannot write {}", self.path.display())
    }
}
