//! The scores of OTB for one object (Wu, Lim and Yang 2015).

use serde::Serialize;

use crate::geometry::BBox;

/// The overlaps 0, 0.05, … 1.
const THRESHOLDS: u8 = 21;
const PRECISE_PIXELS: f64 = 20.0;

/// How well one object was followed.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct SotMetrics {
    /// The mean, over 21 thresholds, of the share of frames whose overlap is strictly above it.
    pub auc: f64,
    /// The share of frames whose centre is within 20 pixels.
    pub precision: f64,
    /// The mean intersection over union.
    pub mean_overlap: f64,
    /// The frames that were scored.
    pub frames: usize,
}

/// Scores the frames that have a true box, if any has. A frame in which nothing was found is a miss.
pub fn score(found: &[Option<BBox>], truth: &[Option<BBox>]) -> Option<SotMetrics> {
    let (mut frames, mut passed, mut precise, mut overlaps) = (0, 0, 0, 0.0);
    for (frame, truth) in truth.iter().enumerate() {
        let Some(truth) = *truth else { continue };
        frames += 1;
        let Some(&Some(found)) = found.get(frame) else { continue };
        let overlap = found.overlap(truth);
        passed += (0..THRESHOLDS).filter(|&step| overlap > f64::from(step) * 0.05).count();
        precise += usize::from(found.distance(truth) <= PRECISE_PIXELS);
        overlaps += overlap;
    }
    let mean = |total: f64| total / frames as f64;
    (frames > 0).then(|| SotMetrics {
        auc: mean(passed as f64) / f64::from(THRESHOLDS),
        precision: mean(precise as f64),
        mean_overlap: mean(overlaps),
        frames,
    })
}
