//! Scores one object, from files with a row for each frame.

use std::num::NonZeroUsize;
use std::path::Path;

use super::lasot;
use crate::data::box_files::{BoxFile, Region};
use crate::error::DataError;
use crate::metrics::sot::{self, FrameScore, SotCurves, SotMetrics};

/// A first box with less overlap than this was not the one that the truth gives a tracker.
const MIN_FIRST_IOU: f64 = 0.9;

/// Scores one object, as in OTB, VOT or LaSOT.
///
/// `start` is the truth's row for the result's first row, from 1. The truth may end before the result does.
pub fn score_single(result: &Path, truth: &Path, start: NonZeroUsize) -> Result<SotMetrics, DataError> {
    Ok(score_frames(result, truth, start)?.0)
}

/// Scores one object from the first row on, with the curves that the metrics summarise.
pub fn score_with_curves(result: &Path, truth: &Path) -> Result<(SotMetrics, SotCurves), DataError> {
    let (metrics, frames) = score_frames(result, truth, NonZeroUsize::MIN)?;
    Ok((metrics, SotCurves::new(&frames)))
}

fn score_frames(
    result: &Path,
    truth: &Path,
    start: NonZeroUsize,
) -> Result<(SotMetrics, Vec<FrameScore>), DataError> {
    let skip = start.get() - 1;
    let result_file = BoxFile::open(result)?;
    let predictions = result_file.regions()?;
    let truth_file = BoxFile::open(truth)?;
    let all_targets = truth_file.regions()?;
    let targets = all_targets.get(skip..).unwrap_or_default();
    if targets.iter().all(|target| target.bbox().is_none()) {
        let rows = if skip == 0 { String::new() } else { format!(" from row {start} on") };
        return Err(DataError::new(
            result,
            format!("it cannot be scored, since {} holds no box{rows}", truth.display()),
        ));
    }
    let files = Files { result, truth, predictions: &predictions, targets, skip };
    files.check_numbering(result_file.first_frame(), truth_file.first_frame())?;
    files.check_gap(result, result_file.gap())?;
    files.check_gap(truth, truth_file.gap())?;
    files.check_lengths()?;

    let frames: Vec<_> = if let Some(absent) = lasot::absent_flags(truth, all_targets.len())? {
        lasot::frame_scores(&predictions, targets, &absent[skip..]).collect()
    } else {
        files.warn_of_doubts();
        // A tracker that was given the first box gets no credit for it. Any other of VOT's codes is a miss.
        let given = usize::from(predictions[0] == Region::Initialized);
        let score =
            |(predicted, target): (&Region, &Region)| Some(FrameScore::new(predicted.bbox(), target.bbox()?));
        predictions.iter().zip(targets).skip(given).filter_map(score).collect()
    };
    let metrics = sot::summarize(frames.iter().copied()).ok_or_else(|| {
        DataError::new(result, "the truth has no box but the one that the tracker was given")
    })?;
    Ok((metrics, frames))
}

/// A result and its truth, whose rows should belong to the same frames.
struct Files<'a> {
    result: &'a Path,
    truth: &'a Path,
    predictions: &'a [Region],
    targets: &'a [Region],
    /// The truth's rows before `targets`.
    skip: usize,
}

impl Files<'_> {
    /// Numbers that begin at 0 or 1 only count the rows. Any others must agree.
    fn check_numbering(&self, result_first: Option<f64>, truth_first: Option<f64>) -> Result<(), DataError> {
        let [result_first, truth_first] = [result_first, truth_first].map(|first| first.unwrap_or(1.0));
        let expected = truth_first + self.skip as f64;
        if result_first == expected || result_first.max(truth_first) <= 1.0 {
            return Ok(());
        }
        let truth = self.truth.display();
        let cause = format!(
            "its first row is frame {result_first}, but would be scored against frame {expected} of {truth}: \
             pass `--start`, or remove the frame numbers"
        );
        Err(DataError::new(self.result, cause))
    }

    /// Separators below a title are a gap only if the files then have the same length.
    fn check_gap(&self, path: &Path, gap: Option<usize>) -> Result<(), DataError> {
        match gap {
            Some(line) if self.predictions.len() != self.targets.len() => {
                let cause = "separators below a title may be a gap or a frame without a box: \
                             delete the row, or write nan";
                Err(DataError::new(path, format!("line {line}: {cause}")))
            }
            _ => Ok(()),
        }
    }

    fn check_lengths(&self) -> Result<(), DataError> {
        let truth = self.truth.display();
        let rows = self.predictions.len();
        let needed = rows_to_last_box(self.targets);
        if rows < needed {
            let hint = separators_hint(self.targets)
                .unwrap_or_else(|| "; if the result begins at a later row, pass `--start`".into());
            let [first, last] = [1, needed].map(|row| self.skip + row);
            let cause = format!(
                "it has {rows} rows, but {truth} has boxes for {needed}, rows {first} to {last}{hint}"
            );
            return Err(DataError::new(self.result, cause));
        }
        if rows_to_last_box(self.predictions) > self.targets.len() {
            tracing::warn!(
                "{truth} has {} rows, so the later rows of {} are not scored{}",
                self.skip + self.targets.len(),
                self.result.display(),
                separators_hint(self.predictions).unwrap_or_default()
            );
        }
        Ok(())
    }

    fn warn_of_doubts(&self) {
        let result = self.result.display();
        if let (Region::Box(first), Region::Box(target)) = (self.predictions[0], self.targets[0])
            && first.iou(target) < MIN_FIRST_IOU
        {
            tracing::warn!(
                "the first box of {result} is not the true one: it is scored as it is, \
                 where OTB's toolkits put the true one in its place"
            );
        }
        let failures = self.predictions.iter().filter(|&&region| region == Region::Failed).count();
        if failures > 0 {
            tracing::warn!(
                "{result} has VOT's code for a failure in {failures} rows: all frames until it has boxes again are misses"
            );
        }
        for (path, regions) in [(self.result, self.predictions), (self.truth, self.targets)] {
            let values = regions.iter().filter_map(|region| region.bbox()).flat_map(|bbox| bbox.values());
            if values.reduce(f64::max).is_some_and(|largest| largest <= 1.0) {
                tracing::warn!("no number in {} is above 1, but boxes are read in pixels", path.display());
            }
        }
    }
}

fn rows_to_last_box(regions: &[Region]) -> usize {
    regions.iter().rposition(|region| region.bbox().is_some()).map_or(0, |last| last + 1)
}

/// Names a row of separators between boxes, which may be why there are too many rows.
fn separators_hint(regions: &[Region]) -> Option<String> {
    regions[..rows_to_last_box(regions)].iter().find_map(|region| match region {
        Region::Empty { line } => {
            Some(format!("; its line {line} has only separators, and counts as a frame"))
        }
        _ => None,
    })
}
