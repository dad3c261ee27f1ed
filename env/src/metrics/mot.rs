//! Multi-object tracking metrics: MOTA of CLEAR MOT (Bernardin and Stiefelhagen 2008),
//! IDF1 (Ristani et al. 2016) and HOTA, in the conventions of TrackEval.
//!
//! An *object* is a ground-truth identity, and a *track* a predicted one.

use std::collections::{BTreeMap, BTreeSet};

use pathfinding::prelude::{Matrix, kuhn_munkres_min};
use serde::Serialize;

use super::assignment::{match_by_weight, max_weight_pairs};
use super::hota::hota;
use super::mot_frame::{Detection, Frame, iou};
use crate::geometry::{BBox, RotatedBox};

/// Boxes can match from this IoU on.
const IOU_THRESHOLD: f64 = 0.5;
/// The weight of keeping a match of the previous frame. It outweighs any gain in IoU.
const CONTINUITY_BONUS: f64 = 1000.0;
/// `kuhn_munkres_min` takes integers, so distances in pixels are scaled by this.
const DISTANCE_SCALE: f32 = 100.0;

/// The box of each identity in one frame.
pub type FrameBoxes = BTreeMap<i64, BBox>;

/// The metrics of one sequence with several objects.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct MotMetrics {
    /// The geometric mean of the accuracies of detection and of association, averaged over 19 thresholds of IoU.
    pub hota: f64,
    /// 1 − (false positives + misses + switches) / ground-truth boxes.
    pub mota: f64,
    /// The F1 score of boxes, when each object is matched with one track for the whole sequence.
    pub idf1: f64,
    /// Predicted boxes that match no object.
    pub false_positives: usize,
    /// False negatives: ground-truth boxes that match no track.
    pub misses: usize,
    /// Identity switches: matches of an object with a track other than its last.
    pub switches: usize,
}

/// Scores a sequence, keyed by frame number, at an IoU threshold of 0.5. `None` without a ground-truth box.
pub fn score(
    predictions: &BTreeMap<i64, FrameBoxes>,
    ground_truth: &BTreeMap<i64, FrameBoxes>,
) -> Option<MotMetrics> {
    let detections = |boxes: &FrameBoxes| boxes.iter().map(|(&id, &bbox)| (id, Some(bbox))).collect();
    let mut frames = BTreeMap::<i64, Frame>::new();
    for (&number, boxes) in ground_truth {
        frames.entry(number).or_default().objects = detections(boxes);
    }
    for (&number, boxes) in predictions {
        frames.entry(number).or_default().tracks = detections(boxes);
    }
    score_frames(&Vec::from_iter(frames.into_values()))
}

/// Assigns each predicted track its own ground-truth track, minimising the total centre distance.
///
/// Both are `[tracks][frames]`. Entry `i` of the result indexes the ground truth of track `i`.
pub fn match_tracks(predictions: &[Vec<RotatedBox>], ground_truth: &[Vec<RotatedBox>]) -> Vec<usize> {
    let cost = |(track, object): (usize, usize)| {
        let frames = predictions[track].iter().zip(&ground_truth[object]);
        let distance: f32 = frames.map(|(predicted, &target)| predicted.distance(target)).sum();
        // Saturating at `i32` keeps the solver's sums from overflowing.
        i64::from((distance * DISTANCE_SCALE) as i32)
    };
    let costs = Matrix::from_fn(predictions.len(), ground_truth.len(), cost);
    let (_, assignment) = kuhn_munkres_min(&costs);
    assignment
}

/// As [`score`], for frames in their order.
pub(super) fn score_frames(frames: &[Frame]) -> Option<MotMetrics> {
    let num_predicted: usize = frames.iter().map(|frame| frame.tracks.len()).sum();
    let num_ground_truth: usize = frames.iter().map(|frame| frame.objects.len()).sum();
    if num_ground_truth == 0 {
        return None;
    }

    let mut previous_matches = BTreeMap::new();
    let mut last_tracks = BTreeMap::new();
    let mut matches = 0;
    let mut switches = 0;
    // As in TrackEval, matches outlast a frame that has no objects or no tracks at all.
    for frame in frames.iter().filter(|frame| !frame.objects.is_empty() && !frame.tracks.is_empty()) {
        let pairs = frame.assign(&previous_matches).into_iter();
        previous_matches =
            pairs.map(|(row, column)| (frame.objects[row].0, frame.tracks[column].0)).collect();
        for (&object, &track) in &previous_matches {
            let last_track = last_tracks.insert(object, track);
            matches += 1;
            switches += usize::from(last_track.is_some_and(|last| last != track));
        }
    }

    let false_positives = num_predicted - matches;
    let misses = num_ground_truth - matches;
    Some(MotMetrics {
        hota: hota(frames),
        mota: 1.0 - (false_positives + misses + switches) as f64 / num_ground_truth as f64,
        idf1: 2.0 * id_true_positives(frames) / (num_predicted + num_ground_truth) as f64,
        false_positives,
        misses,
        switches,
    })
}

impl Frame {
    /// Matches boxes, as indices into `objects` and `tracks`.
    ///
    /// An object keeps its previous track while they overlap enough. The rest maximise the total IoU.
    pub(super) fn assign(&self, previous_matches: &BTreeMap<i64, i64>) -> Vec<(usize, usize)> {
        match_by_weight(&self.objects, &self.tracks, |&(object, target), &(track, predicted)| {
            let iou = iou(target, predicted);
            let bonus = if previous_matches.get(&object) == Some(&track) { CONTINUITY_BONUS } else { 0.0 };
            // TrackEval allows for rounding here, but not in IDF1.
            if iou >= IOU_THRESHOLD - f64::EPSILON { bonus + iou } else { 0.0 }
        })
    }
}

/// The boxes that match when each object has one track throughout, under the best such pairing.
fn id_true_positives(frames: &[Frame]) -> f64 {
    let rows = ranks(frames.iter().flat_map(|frame| &frame.objects));
    let columns = ranks(frames.iter().flat_map(|frame| &frame.tracks));
    if columns.is_empty() {
        return 0.0;
    }
    let mut frames_overlapping = Matrix::new(rows.len(), columns.len(), 0_u32);
    for frame in frames {
        let tracks: Vec<_> = frame.tracks.iter().map(|(track, bbox)| (columns[track], *bbox)).collect();
        for &(object, target) in &frame.objects {
            let row = rows[&object];
            for &(column, predicted) in &tracks {
                if iou(target, predicted) >= IOU_THRESHOLD {
                    frames_overlapping[(row, column)] += 1;
                }
            }
        }
    }
    let pairs = max_weight_pairs(&frames_overlapping);
    pairs.into_iter().fold(0.0, |sum, pair| sum + f64::from(frames_overlapping[pair]))
}

/// Numbers the distinct identities from 0.
fn ranks<'a>(detections: impl Iterator<Item = &'a Detection>) -> BTreeMap<i64, usize> {
    let identities: BTreeSet<i64> = detections.map(|&(id, _)| id).collect();
    identities.into_iter().zip(0..).collect()
}
