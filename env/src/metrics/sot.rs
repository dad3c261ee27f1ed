//! Single-object tracking metrics: success AUC and precision, as in OTB (Wu, Lim and Yang 2015).

use serde::Serialize;

use crate::geometry::BBox;

/// The success plot has the IoU thresholds 0, 0.05, … 1.
const NUM_THRESHOLDS: u8 = 21;
const THRESHOLD_STEP: f64 = 0.05;
/// The largest centre error that counts towards precision, in pixels.
const PRECISION_THRESHOLD: f64 = 20.0;
const MAX_PLOTTED_ERROR: u8 = 50;

/// The metrics of one sequence with one object.
#[derive(Clone, Copy, Debug, Serialize)]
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

/// The share of a sequence's frames that pass each threshold, as pairs of threshold and share.
#[derive(Clone, Debug)]
pub struct SotCurves {
    /// An IoU strictly above 0, 0.05, … 1.
    pub success: Vec<(f64, f64)>,
    /// A centre error of at most 0, 1, … 50 pixels.
    pub precision: Vec<(f64, f64)>,
}

impl SotCurves {
    pub(super) fn new(frames: &[FrameScore]) -> Self {
        let point = |threshold: f64, passes: fn(&FrameScore, f64) -> bool| {
            (
                threshold,
                frames.iter().filter(|frame| passes(frame, threshold)).count() as f64 / frames.len() as f64,
            )
        };
        let within = |pixels: u8| point(pixels.into(), |frame, limit| frame.centre_error <= limit);
        Self {
            success: iou_thresholds()
                .map(|threshold| point(threshold, |frame, limit| frame.iou > limit))
                .collect(),
            precision: (0..=MAX_PLOTTED_ERROR).map(within).collect(),
        }
    }
}

fn iou_thresholds() -> impl Iterator<Item = f64> {
    (0..NUM_THRESHOLDS).map(|step| f64::from(step) * THRESHOLD_STEP)
}

/// How near the prediction came in one frame.
#[derive(Clone, Copy)]
pub(super) struct FrameScore {
    pub(super) iou: f64,
    pub(super) centre_error: f64,
}

impl FrameScore {
    pub(super) const MISS: Self = Self { iou: 0.0, centre_error: f64::INFINITY };

    pub(super) fn new(predicted: Option<BBox>, target: BBox) -> Self {
        let Some(predicted) = predicted else { return Self::MISS };
        Self { iou: predicted.iou(target), centre_error: predicted.centre_distance(target) }
    }
}

/// Scores the frames that have a ground-truth box; `None` if none has. A missing prediction is a failure.
pub fn score(predictions: &[Option<BBox>], ground_truth: &[Option<BBox>]) -> Option<SotMetrics> {
    let predictions = predictions.iter().copied().chain(std::iter::repeat(None));
    let frames = predictions.zip(ground_truth);
    summarize(frames.filter_map(|(predicted, &target)| Some(FrameScore::new(predicted, target?))))
}

/// The metrics of some frames; `None` without any.
pub(super) fn summarize(scores: impl Iterator<Item = FrameScore>) -> Option<SotMetrics> {
    let mut frames = 0;
    let mut successes = 0;
    let mut precise_frames = 0;
    let mut iou_sum = 0.0;
    for FrameScore { iou, centre_error } in scores {
        frames += 1;
        successes += iou_thresholds().filter(|&threshold| iou > threshold).count();
        precise_frames += usize::from(centre_error <= PRECISION_THRESHOLD);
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
