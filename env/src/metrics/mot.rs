//! Multi-object tracking metrics: MOTA of CLEAR MOT (Bernardin and Stiefelhagen 2008),
//! and IDF1 (Ristani et al. 2016).
//!
//! An *object* is a ground-truth identity, and a *track* a predicted one.

use std::collections::{BTreeMap, BTreeSet};

use pathfinding::prelude::{Matrix, kuhn_munkres, kuhn_munkres_min};
use serde::Serialize;

use crate::geometry::{BBox, RotatedBox};

/// Boxes can match from this IoU on.
const IOU_THRESHOLD: f64 = 0.5;
/// The assignment solver takes integers, so IoUs are scaled by this.
const IOU_SCALE: f64 = 1e9;
/// Likewise for distances in pixels.
const DISTANCE_SCALE: f32 = 100.0;

/// The box of each identity in one frame.
pub type FrameBoxes = BTreeMap<i64, BBox>;

/// `(object id, track id)`.
type Pair = (i64, i64);
/// A sparse matrix of assignment weights.
type Weights = BTreeMap<Pair, i64>;

/// The metrics of one sequence with several objects.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct MotMetrics {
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
    let num_predicted: usize = predictions.values().map(FrameBoxes::len).sum();
    let num_ground_truth: usize = ground_truth.values().map(FrameBoxes::len).sum();
    if num_ground_truth == 0 {
        return None;
    }

    let mut last_tracks = BTreeMap::new();
    let mut frames_overlapping = Weights::new();
    let mut matches = 0;
    let mut switches = 0;
    for (frame, objects) in ground_truth {
        let Some(tracks) = predictions.get(frame) else { continue };
        let candidates = candidate_pairs(objects, tracks);
        for &pair in candidates.keys() {
            *frames_overlapping.entry(pair).or_default() += 1;
        }
        for (object, track) in match_frame(candidates, &last_tracks) {
            let last_track = last_tracks.insert(object, track);
            matches += 1;
            switches += usize::from(last_track.is_some_and(|last| last != track));
        }
    }

    let false_positives = num_predicted - matches;
    let misses = num_ground_truth - matches;
    let identity_matches = max_weight_assignment(&frames_overlapping);
    let id_true_positives: i64 = identity_matches.iter().map(|pair| frames_overlapping[pair]).sum();
    Some(MotMetrics {
        mota: 1.0 - (false_positives + misses + switches) as f64 / num_ground_truth as f64,
        idf1: 2.0 * id_true_positives as f64 / (num_predicted + num_ground_truth) as f64,
        false_positives,
        misses,
        switches,
    })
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

/// The pairs that reach the IoU threshold, weighted so that one more match outweighs any gain in IoU.
fn candidate_pairs(objects: &FrameBoxes, tracks: &FrameBoxes) -> Weights {
    let match_bonus = objects.len() as f64;
    let mut weights = Weights::new();
    for (&object, target) in objects {
        for (&track, &predicted) in tracks {
            let iou = target.iou(predicted);
            if iou >= IOU_THRESHOLD {
                weights.insert((object, track), ((match_bonus + iou) * IOU_SCALE) as i64);
            }
        }
    }
    weights
}

/// As in CLEAR MOT, an object keeps its last track while that is a candidate. The rest are assigned anew.
fn match_frame(mut candidates: Weights, last_tracks: &BTreeMap<i64, i64>) -> Vec<Pair> {
    let mut matched_objects = BTreeSet::new();
    let mut matched_tracks = BTreeSet::new();
    let mut matches = Vec::new();
    for &(object, track) in candidates.keys() {
        if last_tracks.get(&object) == Some(&track) && !matched_tracks.contains(&track) {
            matched_objects.insert(object);
            matched_tracks.insert(track);
            matches.push((object, track));
        }
    }
    candidates
        .retain(|(object, track), _| !matched_objects.contains(object) && !matched_tracks.contains(track));
    matches.extend(max_weight_assignment(&candidates));
    matches
}

/// The one-to-one pairs of greatest total weight, by the Hungarian algorithm (Kuhn 1955).
fn max_weight_assignment(weights: &Weights) -> Vec<Pair> {
    if weights.is_empty() {
        return Vec::new();
    }
    let (objects, tracks): (BTreeSet<i64>, BTreeSet<i64>) = weights.keys().copied().unzip();
    let objects = Vec::from_iter(objects);
    let tracks = Vec::from_iter(tracks);
    let pair_at = |(row, column): (usize, usize)| {
        let pair = (objects[row], *tracks.get(column)?);
        weights.contains_key(&pair).then_some(pair)
    };
    // The solver needs a column for each row, so the matrix is padded with columns of weight 0.
    let columns = tracks.len().max(objects.len());
    let matrix =
        Matrix::from_fn(objects.len(), columns, |cell| pair_at(cell).map_or(0, |pair| weights[&pair]));
    let (_, column_of_row) = kuhn_munkres(&matrix);
    column_of_row.into_iter().enumerate().filter_map(pair_at).collect()
}
