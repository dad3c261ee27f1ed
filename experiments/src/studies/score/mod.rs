//! Scores the files of any tracker.

mod benchmark;

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::Result;
use foveate_env::metrics::files::{self, MotBenchmark};
use foveate_env::metrics::{mot, sot};

use crate::error::bad_input;
pub use benchmark::{BenchmarkScores, SequenceScores, benchmark};

/// Scores one object. Both files have a row for each frame, as in OTB or VOT, and the truth may end early.
/// The result's first row belongs to the truth's row `start`, counted from 1.
pub fn single(result: &Path, truth: &Path, start: usize) -> Result<sot::SotMetrics> {
    let start = NonZeroUsize::new(start).ok_or_else(|| bad_input!("`--start` counts rows from 1"))?;
    Ok(files::score_single(result, truth, start)?)
}

/// Scores several objects. Both files have a row for each box, as in MOTChallenge.
/// Without a `benchmark`, the truth's columns and folder tell whose rules apply.
pub fn many(result: &Path, truth: &Path, benchmark: Option<MotBenchmark>) -> Result<mot::MotMetrics> {
    Ok(files::score_many(result, truth, benchmark)?)
}
