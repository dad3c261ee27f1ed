//! The rules by which LaSOT's MATLAB toolkit scores a sequence.

use std::path::Path;

use crate::data::box_files::{Region, absence};
use crate::error::DataError;
use crate::metrics::sot::FrameScore;

/// Whether the object is absent in each of the truth's rows. `None` if no flags lie beside it.
pub(super) fn absent_flags(truth: &Path, rows: usize) -> Result<Option<Vec<bool>>, DataError> {
    let files = absence::lasot_files(truth);
    if files.is_empty() {
        return Ok(None);
    }
    let absent = absence::read(&files, truth, rows)?;
    tracing::info!(
        "{} has LaSOT's flags, so its toolkit's rules hold: {} absent frames count as misses",
        truth.display(),
        absent.iter().filter(|&&absent| absent).count()
    );
    Ok(Some(absent))
}

/// A score for every row of the truth. The first box is the true one, and a missing box repeats the last.
pub(super) fn frame_scores(
    predictions: &[Region],
    targets: &[Region],
    absent: &[bool],
) -> impl Iterator<Item = FrameScore> {
    let mut last_box = None;
    targets.iter().zip(absent).enumerate().map(move |(frame, (target, &absent))| {
        last_box = predictions.get(frame).and_then(|region| region.bbox()).or(last_box);
        match target.bbox().filter(|target| target.values().iter().all(|&value| value > 0.0)) {
            _ if absent => FrameScore::MISS,
            Some(target) if frame == 0 => FrameScore::new(Some(target), target),
            Some(target) => FrameScore::new(last_box, target),
            // The toolkit marks such a frame with errors of −1, which pass every threshold of precision.
            None => FrameScore { iou: 0.0, centre_error: 0.0 },
        }
    })
}
