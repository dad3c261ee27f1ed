//! MOTA (Bernardin and Stiefelhagen 2008) and IDF1 (Ristani et al. 2016) for several objects.

use std::collections::{BTreeMap, BTreeSet};

use pathfinding::prelude::{Matrix, kuhn_munkres, kuhn_munkres_min};
use serde::Serialize;

use crate::geometry::{BBox, RotatedBox};

const MIN_OVERLAP: f64 = 0.5;

/// The box of each identity in one frame.
pub type FrameBoxes = BTreeMap<i64, BBox>;

/// A value for some pairs of a true identity and a found one.
type Pairs = BTreeMap<(i64, i64), i64>;

/// How well several objects were followed.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct MotMetrics {
    /// 1 − (false positives + misses + switches) / true boxes.
    pub mota: f64,
    /// The F1 of boxes, when each object is paired with one track for the whole video.
    pub idf1: f64,
    /// Found boxes that match no object.
    pub false_positives: usize,
    /// True boxes that nothing matches.
    pub misses: usize,
    /// Matches of an object with another track than its last.
    pub switches: usize,
}

/// Scores frames by their numbers, if there is any true box. Boxes can match from an overlap of 0.5.
pub fn score(found: &BTreeMap<i64, FrameBoxes>, truth: &BTreeMap<i64, FrameBoxes>) -> Option<MotMetrics> {
    let (mut last_tracks, mut frames_together) = (BTreeMap::new(), Pairs::new());
    let (mut matches, mut switches) = (0, 0);
    for (number, objects) in truth {
        let Some(tracks) = found.get(number) else { continue };
        let candidates = candidates(objects, tracks);
        candidates.keys().for_each(|&pair| *frames_together.entry(pair).or_default() += 1);
        for (object, track) in matched(candidates, &last_tracks) {
            matches += 1;
            switches += usize::from(last_tracks.insert(object, track).is_some_and(|last| last != track));
        }
    }
    let [found_boxes, true_boxes] =
        [found, truth].map(|video| video.values().map(FrameBoxes::len).sum::<usize>());
    let (false_positives, misses) = (found_boxes - matches, true_boxes - matches);
    let identified: i64 = assign(&frames_together).iter().map(|pair| frames_together[pair]).sum();
    (true_boxes > 0).then(|| MotMetrics {
        mota: 1.0 - (false_positives + misses + switches) as f64 / true_boxes as f64,
        idf1: 2.0 * identified as f64 / (found_boxes + true_boxes) as f64,
        false_positives,
        misses,
        switches,
    })
}

/// For each of the `found` tracks, the one of as many `truths` that makes the sum of all distances least.
pub fn pair_up(found: &[Vec<RotatedBox>], truths: &[Vec<RotatedBox>]) -> Vec<usize> {
    let gap = |(track, truth): (usize, usize)| {
        let distances = found[track].iter().zip(&truths[truth]).map(|(a, &b)| a.distance(b));
        i64::from((distances.sum::<f32>() * 100.0) as i32)
    };
    kuhn_munkres_min(&Matrix::from_fn(found.len(), truths.len(), gap)).1
}

/// The pairs that overlap enough, valued so that one more match outweighs any gain in overlap.
fn candidates(objects: &FrameBoxes, tracks: &FrameBoxes) -> Pairs {
    let mut pairs = Pairs::new();
    for (&object, truth) in objects {
        for (&track, found) in tracks {
            let overlap = truth.overlap(*found);
            if overlap >= MIN_OVERLAP {
                pairs.insert((object, track), ((objects.len() as f64 + overlap) * 1e9) as i64);
            }
        }
    }
    pairs
}

/// An object keeps its last track while they overlap enough. The rest are assigned anew.
fn matched(mut candidates: Pairs, last_tracks: &BTreeMap<i64, i64>) -> Vec<(i64, i64)> {
    let (mut kept_objects, mut kept_tracks, mut pairs) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for &(object, track) in candidates.keys() {
        if last_tracks.get(&object) == Some(&track) && kept_tracks.insert(track) {
            kept_objects.insert(object);
            pairs.push((object, track));
        }
    }
    candidates.retain(|(object, track), _| !kept_objects.contains(object) && !kept_tracks.contains(track));
    [pairs, assign(&candidates)].concat()
}

/// The pairs of greatest total value in which no identity comes twice.
fn assign(values: &Pairs) -> Vec<(i64, i64)> {
    if values.is_empty() {
        return Vec::new();
    }
    let (objects, tracks): (BTreeSet<i64>, BTreeSet<i64>) = values.keys().copied().unzip();
    let (objects, tracks) = (Vec::from_iter(objects), Vec::from_iter(tracks));
    let pair = |(row, column): (usize, usize)| {
        Some((objects[row], *tracks.get(column)?)).filter(|pair| values.contains_key(pair))
    };
    // The solver needs a column for each row, so spare columns are worth nothing.
    let columns = tracks.len().max(objects.len());
    let matrix = Matrix::from_fn(objects.len(), columns, |cell| pair(cell).map_or(0, |pair| values[&pair]));
    kuhn_munkres(&matrix).1.into_iter().enumerate().filter_map(pair).collect()
}
