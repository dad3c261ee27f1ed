//! Higher Order Tracking Accuracy (Luiten et al. 2021), in the conventions of TrackEval.

use std::collections::BTreeMap;

use super::assignment::match_by_weight;
use super::mot_frame::{Detection, Frame, iou};

/// The thresholds of IoU are 0.05, 0.1, … 0.95.
const THRESHOLDS: u8 = 19;
const THRESHOLD_STEP: f64 = 0.05;

/// An object and a track.
type Pair = (i64, i64);

/// The number of boxes of each object, and of each track.
struct Lengths([BTreeMap<i64, f64>; 2]);

impl Lengths {
    fn of(frames: &[Frame]) -> Self {
        let mut lengths = [BTreeMap::new(), BTreeMap::new()];
        for frame in frames {
            for (lengths, boxes) in lengths.iter_mut().zip([&frame.objects, &frame.tracks]) {
                boxes.iter().for_each(|&(id, _)| *lengths.entry(id).or_default() += 1.0);
            }
        }
        Self(lengths)
    }

    /// The Jaccard index of an object's and a track's boxes, of which so many are `shared`.
    fn jaccard(&self, (object, track): Pair, shared: f64) -> f64 {
        shared / (self.0[0][&object] + self.0[1][&track] - shared)
    }
}

/// The mean over thresholds of √(Σ association of each match / (matches + misses + false positives)).
pub(super) fn hota(frames: &[Frame]) -> f64 {
    let lengths = Lengths::of(frames);
    let soft_counts = soft_counts(frames);
    // One matching serves all thresholds. It favours the pairs that overlap throughout the sequence.
    let weight = |&(object, target): &Detection, &(track, predicted): &Detection| {
        let alignment = |&count| lengths.jaccard((object, track), count);
        soft_counts.get(&(object, track)).map_or(0.0, alignment) * iou(target, predicted)
    };
    let mut overlaps = BTreeMap::<Pair, Vec<f64>>::new();
    for Frame { objects, tracks } in frames {
        for (row, column) in match_by_weight(objects, tracks, weight) {
            let ((object, target), (track, predicted)) = (objects[row], tracks[column]);
            overlaps.entry((object, track)).or_default().push(iou(target, predicted));
        }
    }

    let boxes: f64 = lengths.0.iter().flat_map(BTreeMap::values).sum();
    let at_threshold = |step: u8| {
        let threshold = THRESHOLD_STEP + f64::from(step) * THRESHOLD_STEP - f64::EPSILON;
        let (mut matches, mut association) = (0.0, 0.0);
        for (&pair, overlaps) in &overlaps {
            let count = overlaps.iter().filter(|&&overlap| overlap >= threshold).count() as f64;
            matches += count;
            association += count * lengths.jaccard(pair, count);
        }
        (association / (boxes - matches)).sqrt()
    };
    (0..THRESHOLDS).map(at_threshold).sum::<f64>() / f64::from(THRESHOLDS)
}

/// How often each pair overlaps. A frame counts by the pair's share in all the overlaps of its two boxes.
fn soft_counts(frames: &[Frame]) -> BTreeMap<Pair, f64> {
    let mut counts = BTreeMap::new();
    for Frame { objects, tracks } in frames {
        let total =
            |bbox, others: &[Detection]| others.iter().map(|&(_, other)| iou(bbox, other)).sum::<f64>();
        let track_totals = Vec::from_iter(tracks.iter().map(|&(_, predicted)| total(predicted, objects)));
        for &(object, target) in objects {
            let object_total = total(target, tracks);
            for (&(track, predicted), track_total) in tracks.iter().zip(&track_totals) {
                let overlap = iou(target, predicted);
                if overlap > 0.0 {
                    *counts.entry((object, track)).or_default() +=
                        overlap / (object_total + track_total - overlap);
                }
            }
        }
    }
    counts
}
