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
pub fn single(result: &Path, truth: &Path) -> Result<sot::SotMetrics> {
    single_from(result, truth, 1)
}

/// As [`single`], for a result whose first row belongs to the truth's row `start`, counted from 1.
pub fn single_from(result: &Path, truth: &Path, start: usize) -> Result<sot::SotMetrics> {
    let start = NonZeroUsize::new(start).ok_or_else(|| bad_input!("`--start` counts rows from 1"))?;
    Ok(files::score_single(result, truth, start)?)
}

/// Scores several objects. Both files have a row for each box, as in MOTChallenge.
pub fn many(result: &Path, truth: &Path) -> Result<mot::MotMetrics> {
    many_as(result, truth, None)
}

/// As [`many`], by the rules of `benchmark`. Without one, the truth's columns and folder tell it.
pub fn many_as(result: &Path, truth: &Path, benchmark: Option<MotBenchmark>) -> Result<mot::MotMetrics> {
    Ok(files::score_many(result, truth, benchmark)?)
}
