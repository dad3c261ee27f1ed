//! `metrics.jsonl` and its twin for TensorBoard.

use std::fs::{self, DirEntry, File, OpenOptions};
use std::io::Write;
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result};

use super::folder::Run;
use super::tensorboard;
use crate::outputs::EVENTS;
use crate::train::LogRow;

fn to_event(row: &LogRow) -> Vec<u8> {
    let scalars = [
        ("loss", Some(row.loss)),
        ("lr", Some(row.lr)),
        ("validation", row.validation),
        ("steps_per_second", row.steps_per_second),
    ];
    let scalars = scalars.into_iter().filter_map(|(tag, value)| Some((tag, value?)));
    let stats = row.stats.iter().map(|(tag, &value)| (tag.as_str(), value));
    tensorboard::scalars(row.steps.unwrap_or(row.update), scalars.chain(stats))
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
        let mut events = Log::open(events_file(run, events_length)?, events_length)?;
        // TensorBoard stops at half a record, so a file that was cut is written anew.
        if events.length < events_length || events.length == 0 {
            events = Log::open(events.path, 0)?;
            events.append(&tensorboard::preamble())?;
            run.metrics()?.iter().try_for_each(|row| events.append(&to_event(row)))?;
        }
        Ok(Self { lines, events })
    }

    pub(super) fn append(&mut self, row: &LogRow) -> Result<()> {
        self.lines.append((serde_json::to_string(row)? + "\n").as_bytes())?;
        self.events.append(&to_event(row))
    }

    /// Makes the rows durable before a checkpoint counts on them, and returns the lengths.
    pub(super) fn sync(&self) -> Result<[u64; 2]> {
        for log in [&self.lines, &self.events] {
            log.file.sync_data().with_context(|| log.failure())?;
        }
        Ok([self.lines.length, self.events.length])
    }
}

/// An open TensorBoard reads on in a file from where it was. So one that is new or cut back gets a later name.
fn events_file(run: &Run, length: u64) -> Result<PathBuf> {
    let is_events = |file: &DirEntry| file.file_name().to_string_lossy().starts_with(EVENTS);
    let new = run.path().join(format!("{EVENTS}.{}", UNIX_EPOCH.elapsed().unwrap_or_default().as_micros()));
    match fs::read_dir(run.path())?.flatten().find(is_events) {
        Some(old) if old.metadata()?.len() == length => Ok(old.path()),
        Some(old) => {
            fs::rename(old.path(), &new).with_context(|| format!("cannot write {}", new.display()))?;
            Ok(new)
        }
        None => Ok(new),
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
