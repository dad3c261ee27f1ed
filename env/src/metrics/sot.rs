//! Single-object tracking metrics: success AUC and precision, as in OTB (Wu, Lim and Yang 2015).

use serde::Serialize;

use crate::geometry::BBox;

/// The success plot has the IoU thresholds 0, 0.05, … 1.
const NUM_THRESHOLDS: u8 = 21;
const THRESHOLD_STEP: f64 = 0.05;
/// The largest centre error that counts towards precision, in pixels.
const PRECISION_THRESHOLD: f64 = 20.0;

/// The metrics of one sequence with one object.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct SotMetrics {
    /// The area under the success plot: the fraction of frames whose IoU is strictly above
    /// a threshold, averaged over 21 thresholds.
    pub auc: f64,
    /// The fraction of frames whose centre error is at most 20 pixels.
    pub precision: f64,
    /// The mean IoU.
    pub mean_overlap: f64,
    /// The number of scored frames.
    pub frames: usize,
}

/// Scores the frames that have a ground-truth box; `None` if none has. A missing prediction is a failure.
pub fn score(predictions: &[Option<BBox>], ground_truth: &[Option<BBox>]) -> Option<SotMetrics> {
    let mut frames = 0;
    let mut successes = 0;
    let mut precise_frames = 0;
    let mut iou_sum = 0.0;
    for (frame, &target) in ground_truth.iter().enumerate() {
        let Some(target) = target else { continue };
        frames += 1;
        let Some(&Some(predicted)) = predictions.get(frame) else { continue };
        let iou = predicted.iou(target);
        let thresholds = (0..NUM_THRESHOLDS).map(|step| f64::from(step) * THRESHOLD_STEP);
        successes += thresholds.filter(|&threshold| iou > threshold).count();
        precise_frames += usize::from(predicted.centre_distance(target) <= PRECISION_THRESHOLD);
        iou_sum += iou;
    }
    if frames == 0 {
        return None;
    }
    Some(SotMetrics {
        auc: successes as f64 / frames as f64 / f64::from(NUM_THRESHOLDS),
        precision: precise_frames as f64 / frames as f64,
        mean_overlap: iou_sum / frames as f64,
        frames,
    })
}
