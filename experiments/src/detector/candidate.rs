//! What may be an object, and the merging of those that are the same one.

use std::array::from_fn;

use foveate_env::geometry::BBox;
use foveate_models::networks::Cell;

use crate::view::View;

/// Boxes with a higher IoU are one object, whatever their classes.
const SAME_OBJECT: f64 = 0.5;
/// A box votes on its object's edges from this IoU with the best one on.
const VOTER: f64 = 0.6;
/// Only so many of the best are merged, which bounds the time for a picture full of noise.
const MAX_MERGED: usize = 8192;

#[derive(Clone, Debug)]
pub(super) struct Candidate {
    /// In the picture's pixels.
    pub(super) bbox: BBox,
    pub(super) objectness: f32,
    pub(super) scores: Vec<f32>,
}

impl Candidate {
    /// The objects that the `cells` of a view tell of, the surest first.
    pub(super) fn all_in(view: &View, cells: Vec<Cell>) -> Vec<Self> {
        let candidate = |Cell { edges, objectness, scores, .. }| {
            Some(Self { bbox: view.box_of(edges)?, objectness, scores })
        };
        merged(cells.into_iter().filter_map(candidate).collect())
    }

    /// That of its likeliest class.
    pub(super) fn score(&self) -> f32 {
        self.scores.iter().copied().fold(0.0, f32::max)
    }

    /// The chance that it is an object, and that its class or its box is not yet right.
    pub(super) fn doubt(&self) -> f32 {
        self.objectness * (1.0 - self.score())
    }
}

/// Non-maximum suppression with box voting (Gidaris and Komodakis 2015). The surest comes first.
pub(super) fn merged(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    // The bits of positive floats are in their order.
    candidates.sort_by_cached_key(|candidate| std::cmp::Reverse(candidate.score().to_bits()));
    let mut clusters: Vec<Vec<Candidate>> = Vec::new();
    for candidate in candidates.into_iter().take(MAX_MERGED) {
        match clusters.iter_mut().find(|cluster| cluster[0].bbox.iou(candidate.bbox) > SAME_OBJECT) {
            Some(cluster) => cluster.push(candidate),
            None => clusters.push(vec![candidate]),
        }
    }
    clusters.iter().map(|cluster| consensus(cluster)).collect()
}

fn consensus(cluster: &[Candidate]) -> Candidate {
    let best = &cluster[0];
    let voters = cluster.iter().filter(|member| member.bbox.iou(best.bbox) > VOTER);
    let votes = Vec::from_iter(voters.map(|voter| (f64::from(voter.score()), voter.bbox.edges())));
    let total: f64 = votes.iter().map(|(weight, _)| weight).sum();
    let edges = from_fn(|edge| votes.iter().map(|(weight, edges)| weight * edges[edge]).sum::<f64>() / total);
    Candidate {
        bbox: BBox::from_edges(edges).unwrap_or(best.bbox),
        objectness: cluster.iter().map(|member| member.objectness).fold(0.0, f32::max),
        scores: best.scores.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_boxes_vote_by_their_scores_and_others_stay_apart() {
        let candidate = |left, scores: [f32; 2]| Candidate {
            bbox: BBox::new([left, 0.0, 20.0, 20.0]).unwrap(),
            objectness: 0.5,
            scores: scores.into(),
        };
        let all = merged(vec![
            candidate(4.0, [0.125, 0.25]),
            candidate(10.0, [0.5, 0.0]),
            candidate(0.0, [0.75, 0.0]),
        ]);
        let summary = Vec::from_iter(all.iter().map(|each| (each.bbox.values()[0], &each.scores[..])));
        assert_eq!(summary, [(1.0, &[0.75, 0.0][..]), (10.0, &[0.5, 0.0][..])]);
    }
}
