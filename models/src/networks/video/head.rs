//! What the head makes of a search region: where the object is if anywhere, and its box.

use std::array::from_fn;

use burn::prelude::*;

use super::grid::{Grid, MIN_EXPONENT};
use crate::networks::pyramid::STRIDE;
use crate::nn::loss::generalised_iou;
use crate::ops;
use crate::ops::{RowTracer, Value, points, to_host, upload, values};

/// For each cell: a logit, and for each edge a distance, a vote and the vote's weight.
pub(super) const OUTPUTS: usize = 13;
/// At the start, all cells together are about as likely as the object's absence.
const LOGIT_BIAS: f32 = -6.0;
/// The standard deviation of the centre's label, in cells.
const LABEL_STD: f32 = 0.6;
/// The standard deviation of the cells that learn the box, in cells.
const BOX_STD: f32 = 1.0;
/// The standard deviation of the cells that form a peak, in cells.
const PEAK_STD: f32 = 1.75;
/// A peak ends this many `PEAK_STD`s from its maximum, so that a stronger neighbour stays out of it.
const PEAK_RADIUS: f32 = 1.3;
/// A lower maximum is no peak.
const MIN_PEAK_LOGIT: f32 = -5.0;
const BOX_COEF: f32 = 3.0;

/// A place where the object may be.
#[derive(Clone, Copy, Debug)]
pub struct Peak {
    /// Its box's left, top, right and bottom, in the search region's pixels.
    pub edges: [f32; 4],
    /// The log odds that the object is here, against its being nowhere in the region.
    pub log_odds: f32,
}

/// The outputs for the `N` cells of a batch of search regions.
pub struct HeadMaps {
    /// `[B, (OUTPUTS + 1) × N]`: the head's outputs one after another, and then the filter's logits.
    pub(super) maps: Tensor<2>,
    /// The width and height of each last box.
    last_sizes: Vec<[f32; 2]>,
    grid: Grid,
}

impl HeadMaps {
    /// From the head's `[B, side, side, OUTPUTS]`, and the filter's `[B × N, 1]` logits.
    pub(super) fn new(outputs: Tensor<4>, filter_logits: Tensor<2>, last_sizes: Vec<[f32; 2]>) -> Self {
        let [batch, side, ..] = outputs.dims();
        let by_cell = ops::cat(vec![outputs.flatten(0, 2), filter_logits], 1);
        let maps = by_cell.reshape([batch, side * side, OUTPUTS + 1]).swap_dims(1, 2).flatten(1, 2);
        Self { maps, last_sizes, grid: Grid(side) }
    }

    /// For each region, at most `count` local maxima: the best once `log_prior` of the region and a point is added.
    pub fn peaks(&self, count: usize, log_prior: impl Fn(usize, [f32; 2]) -> f32) -> Vec<Vec<Peak>> {
        // Little work is left, and the host would have to wait for each peak.
        let maps = to_host(self.maps.clone().without_autodiff());
        let tracer = RowTracer::default();
        let cells = self.trace(&tracer, maps.clone());
        let middles: Vec<_> = self.grid.points().collect();
        let best_maxima = |(region, logits): (usize, &[f32])| {
            let posterior = |cell: usize| (middles[cell], logits[cell] + log_prior(region, middles[cell]));
            let maxima = self.grid.local_maxima(logits).filter(|&cell| logits[cell] > MIN_PEAK_LOGIT);
            let mut maxima = Vec::from_iter(maxima.map(posterior));
            maxima.sort_by(|a, b| b.1.total_cmp(&a.1));
            Vec::from_iter(maxima.into_iter().take(count).map(|(point, _)| point))
        };
        let logits = values(tracer.output(cells.logits));
        let maxima = Vec::from_iter(logits.chunks(middles.len()).enumerate().map(best_maxima));

        let mut peaks = vec![Vec::new(); maxima.len()];
        for rank in 0..maxima.iter().map(Vec::len).max().unwrap_or(0) {
            let places =
                Vec::from_iter(maxima.iter().map(|points| points.get(rank).copied().unwrap_or_default()));
            let near = cells.logits_near(tracer.vectors(points(&places, &maps.device())));
            let log_odds = (near - near.largest()).exp().sum().ln() + near.largest();
            let rows = values(tracer.matrix(&[&cells.edges(near)[..], &[log_odds]].concat()));
            for (region, &[left, top, right, bottom, log_odds]) in rows.as_chunks().0.iter().enumerate() {
                if rank < maxima[region].len() {
                    peaks[region].push(Peak { edges: [left, top, right, bottom], log_odds });
                }
            }
        }
        peaks
    }

    /// The mean loss against true boxes. `presence` is from 0 to 1: how far each object counts as there.
    pub fn loss(&self, boxes: &[[f32; 4]], presence: &[f32]) -> Tensor<1> {
        let device = self.maps.device().without_autodiff();
        let tracer = RowTracer::default();
        let cells = self.trace(&tracer, self.maps.clone());
        let presence = tracer.vector(upload(presence.to_vec(), [boxes.len(), 1], &device));
        let truth = tracer.vectors(upload(boxes.as_flattened().to_vec(), [boxes.len(), 4], &device));
        let centre = [0, 1].map(|axis| (truth[axis] + truth[axis + 2]) / 2.0);
        let distribution = |std| {
            let gaussian = cells.log_gaussian(centre, std).exp();
            gaussian / gaussian.sum() * presence
        };

        // The softmax is over the cells and the object's absence.
        let shift = cells.logits.largest().max(0.0);
        let log_total = ((cells.logits - shift).exp().sum() + (-shift).exp()).ln() + shift;
        let cross_entropy = log_total - (cells.logits * distribution(LABEL_STD)).sum();

        let dense_loss = ((1.0 - generalised_iou(cells.boxes, truth)) * distribution(BOX_STD)).sum();
        let voted = cells.edges(cells.logits.detach() + cells.log_gaussian(centre, PEAK_STD));
        let vote_loss = (1.0 - generalised_iou(voted, truth)) * presence;
        tracer.mean(cross_entropy + (dense_loss + vote_loss) * BOX_COEF)
    }

    fn trace<'a>(&self, tracer: &'a RowTracer, maps: Tensor<2>) -> Cells<'a> {
        let last_size: [_; 2] = tracer.vectors(points(&self.last_sizes, &maps.device().without_autodiff()));
        let [logit, by_edge @ .., filter_logit] = tracer.vectors::<{ OUTPUTS + 1 }>(maps);
        let [distances, votes, vote_logits]: [[_; 4]; 3] =
            from_fn(|kind| from_fn(|edge| by_edge[4 * kind + edge]));
        let middles = self.grid.trace_points(tracer);
        let anchor = |edge: usize| last_size[edge % 2] * if edge < 2 { -0.5 } else { 0.5 };
        Cells {
            logits: logit + filter_logit + LOGIT_BIAS,
            boxes: from_fn(|edge| (distances[edge] + 1.0) * anchor(edge) + middles[edge % 2]),
            votes: from_fn(|edge| votes[edge] * STRIDE as f32 + middles[edge % 2]),
            vote_logits: from_fn(|edge| vote_logits[edge] * 2.0),
            middles,
        }
    }
}

/// What is predicted in one region. Each vector has a number for each cell.
struct Cells<'a> {
    /// The logit that the object's centre is in the cell. The logit of its absence is 0.
    logits: Value<'a>,
    /// The box of an object that is centred there.
    boxes: [Value<'a>; 4],
    /// Where each edge lies, if it passes near the cell.
    votes: [Value<'a>; 4],
    /// The weight of each of the `votes`, as a logit.
    vote_logits: [Value<'a>; 4],
    /// The cell's x and y in pixels.
    middles: [Value<'a>; 2],
}

impl<'a> Cells<'a> {
    /// The logarithm of a Gaussian of height 1 and of `std` cells.
    fn log_gaussian(&self, centre: [Value<'a>; 2], std: f32) -> Value<'a> {
        let [x, y] = [0, 1].map(|axis| (self.middles[axis] - centre[axis]).square());
        ((x + y) * (-0.5 / (std * STRIDE as f32).powi(2))).max(MIN_EXPONENT)
    }

    /// The logits that make up a peak at `point`. No gradient passes.
    fn logits_near(&self, point: [Value<'a>; 2]) -> Value<'a> {
        let window = self.log_gaussian(point, PEAK_STD);
        self.logits.detach() + window.less(-0.5 * PEAK_RADIUS * PEAK_RADIUS).select(MIN_EXPONENT, window)
    }

    /// The box of a peak. Its cells agree on a rough one, and then those along each edge vote on it.
    fn edges(&self, logits_near: Value<'a>) -> [Value<'a>; 4] {
        let weights = logits_near.softmax();
        let rough = self.boxes.map(|edge| (edge.detach() * weights).sum());
        let size = [0, 1].map(|axis| (rough[axis + 2] - rough[axis]).abs());
        let middle = [0, 1].map(|axis| (rough[axis + 2] + rough[axis]) / 2.0);
        from_fn(|edge| {
            let [axis, other] = [edge % 2, 1 - edge % 2];
            let across = ((self.middles[axis] - rough[edge]) / (size[axis] * 0.12 + 3.0)).square();
            let along = ((self.middles[other] - middle[other]) / (size[other] * 0.5 + 4.0)).square().square();
            let window = ((across + along) * -0.5).max(MIN_EXPONENT);
            ((self.vote_logits[edge] + window).softmax() * self.votes[edge]).sum()
        })
    }
}
