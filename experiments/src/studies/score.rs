//! Scores the files of any tracker.

use std::path::Path;

use anyhow::Result;
use foveate_env::metrics::{mot, sot};

use crate::box_files::{read_boxes, read_tracks};
use crate::error::{bad_input, require};

/// Scores one object. Both files have a row for each frame, as in OTB or VOT, and the truth may end early.
pub fn single(result: &Path, truth: &Path) -> Result<sot::SotMetrics> {
    let predicted = read_boxes(result)?;
    let true_boxes = read_boxes(truth)?;
    let [result, truth] = [result, truth].map(Path::display);
    let rows = predicted.len();
    let needed = true_boxes.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
    require!(rows >= needed, "{result} has {rows} rows, but {truth} has boxes up to row {needed}");
    if rows > true_boxes.len() {
        tracing::warn!("{truth} has {} rows, so the later rows of {result} are not scored", true_boxes.len());
    }
    sot::score(&predicted, &true_boxes).ok_or_else(|| bad_input!("{truth} holds no box"))
}

/// Scores several objects. Both files have a row for each box, as in MOTChallenge.
pub fn many(result: &Path, truth: &Path) -> Result<mot::MotMetrics> {
    let predicted = read_tracks(result, |_| true)?;
    // A true box with a confidence of 0 is one that the benchmark leaves out.
    let true_boxes = read_tracks(truth, |rest| rest.first() != Some(&0.0))?;
    if predicted.is_empty() {
        tracing::warn!("{} holds no box, so every object is missed", result.display());
    }
    mot::score(&predicted, &true_boxes).ok_or_else(|| bad_input!("{} holds no box", truth.display()))
}
