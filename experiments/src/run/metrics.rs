//! `metrics.jsonl` and its twin for TensorBoard.

use std::collections::BTreeMap;
use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::folder::Run;
use super::tensorboard;
use crate::error::bad_input;

/// A line of `metrics.jsonl`. It holds no clock time, so equal runs give equal files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LogRow {
    pub(crate) update: u64,
    #[serde(flatten)]
    pub(super) seen: BTreeMap<String, u64>,
    /// The mean since the last row.
    pub(crate) loss: f64,
    pub(crate) lr: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) validation: Option<f64>,
}

impl LogRow {
    /// The episodes or the steps so far, whichever the run counts.
    pub(crate) fn seen(&self) -> u64 {
        self.seen.values().sum()
    }
}

impl Run {
    /// The rows so far. A kill can leave half a last line, which is left out.
    pub(crate) fn metrics(&self) -> Result<Vec<LogRow>> {
        let path = self.path().join("metrics.jsonl");
        let text =
            std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n')).zip(1..);
        lines
            .map(|(line, number)| {
                serde_json::from_str(line)
                    .map_err(|error| bad_input!("{}, line {number}: {error}", path.display()))
            })
            .collect()
    }
}

pub(super) struct Metrics {
    lines: Log,
    events: Log,
}

impl Metrics {
    /// Opens both files, cut back to the lengths that a checkpoint recorded.
    pub(super) fn open(folder: &Path, lengths: [u64; 2]) -> Result<Self> {
        let lines = Log::open(folder.join("metrics.jsonl"), lengths[0])?;
        let mut events = Log::open(folder.join("events.out.tfevents.foveate"), lengths[1])?;
        if events.length == 0 {
            events.append(&tensorboard::preamble())?;
        }
        Ok(Self { lines, events })
    }

    pub(super) fn append(&mut self, row: &LogRow) -> Result<()> {
        self.lines.append((serde_json::to_string(row)? + "\n").as_bytes())?;
        let scalars = [("loss", Some(row.loss)), ("lr", Some(row.lr)), ("validation", row.validation)];
        self.events.append(&tensorboard::scalars(
            row.update,
            scalars.into_iter().filter_map(|(tag, value)| Some((tag, value?))),
        ))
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
            let actual = file.metadata()?.len();
            if actual < length {
                tracing::warn!(
                    "{} is shorter than its checkpoint recorded, so it lacks rows",
                    path.display()
                );
            }
            file.set_len(length.min(actual))?;
            Ok((file, length.min(actual)))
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
