//! What the head makes of a search region: where the object is if anywhere, and its box.

use burn::prelude::*;
use burn::tensor::activation::{log_softmax, softmax};

use super::grid::{Grid, MIN_EXPONENT, STRIDE, centre};
use crate::nn::loss::generalised_iou;
use crate::ops::{upload, values};

/// For each cell: a logit, and for each edge a distance, a vote and the vote's weight.
pub(super) const OUTPUTS: usize = 13;
/// At the start, all cells together are about as likely as the object's absence.
const LOGIT_BIAS: f32 = -6.0;
/// In cells, the standard deviations of the label, of the cells that learn the box, and of those that form a peak.
const LABEL_STD: f32 = 0.6;
const BOX_STD: f32 = 1.0;
const PEAK_STD: f32 = 1.75;
/// A peak ends this many of those deviations from its maximum, so that a stronger neighbour stays out of it.
const PEAK_RADIUS: f32 = 1.3;
/// A lower maximum is no peak.
const MIN_PEAK_LOGIT: f32 = -5.0;
const BOX_COEF: f32 = 3.0;

/// A place where the object may be.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Peak {
    /// Its box's left, top, right and bottom, in the search region's pixels.
    pub edges: [f32; 4],
    /// The log odds that the object is here, against its being nowhere in the region.
    pub log_odds: f32,
}

/// The outputs for the `N` cells of a batch of search regions.
pub struct Prediction {
    /// `[B, N]`: that the object's centre is in the cell. The logit of its absence is 0.
    logits: Tensor<2>,
    /// `[B, 4, N]`: the box of an object that is centred there.
    boxes: Tensor<3>,
    /// Likewise where an edge lies that passes near the cell, and the logit of that vote.
    votes: Tensor<3>,
    vote_logits: Tensor<3>,
    coordinates: Tensor<3>,
    grid: Grid,
}

impl Prediction {
    /// From the head's `[B, side, side, OUTPUTS]`, the filter's `[B, N]` logits, and the last box's side across each edge.
    pub(super) fn new(outputs: Tensor<4>, filter_logits: Tensor<2>, last_sides: Tensor<3>) -> Self {
        let grid = Grid(outputs.dims()[1]);
        let device = outputs.device().without_autodiff();
        let outputs = outputs.flatten::<3>(1, 2).swap_dims(1, 2);
        let part = |start, count| outputs.clone().narrow(1, start, count);
        let coordinates = grid.coordinates(&device);
        let anchor = upload(vec![-0.5, -0.5, 0.5, 0.5], [1, 4, 1], &device) * last_sides;
        Self {
            logits: part(0, 1).squeeze_dim(1) + filter_logits + LOGIT_BIAS,
            boxes: (part(1, 4) + 1.0) * anchor + coordinates.clone(),
            votes: part(5, 4) * STRIDE as f32 + coordinates.clone(),
            vote_logits: part(9, 4) * 2.0,
            coordinates,
            grid,
        }
    }

    /// For each region, at most `count` local maxima: the best once `log_prior` of the region and a point is added.
    pub fn peaks(&self, count: usize, log_prior: impl Fn(usize, [f32; 2]) -> f32) -> Vec<Vec<Peak>> {
        let points: Vec<_> = self.grid.points().collect();
        let best_maxima = |(region, logits): (usize, &[f32])| {
            let posterior = |cell: usize| (points[cell], logits[cell] + log_prior(region, points[cell]));
            let maxima = self.grid.local_maxima(logits).filter(|&cell| logits[cell] > MIN_PEAK_LOGIT);
            let mut maxima = Vec::from_iter(maxima.map(posterior));
            maxima.sort_by(|a, b| b.1.total_cmp(&a.1));
            Vec::from_iter(maxima.into_iter().take(count).map(|(point, _)| point))
        };
        let maxima =
            Vec::from_iter(values(self.logits.clone()).chunks(points.len()).enumerate().map(best_maxima));

        let mut peaks = vec![Vec::new(); maxima.len()];
        for rank in 0..maxima.iter().map(Vec::len).max().unwrap_or(0) {
            let places =
                Vec::from_iter(maxima.iter().map(|points| points.get(rank).copied().unwrap_or_default()));
            let near = self.logits_near(&places, PEAK_RADIUS);
            let log_odds = (near.clone() - log_softmax(near.clone(), 1)).mean_dim(1);
            let rows = values(Tensor::cat(vec![self.edges(near), log_odds], 1));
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
        let device = self.coordinates.device();
        let presence = upload(presence.to_vec(), [boxes.len(), 1], &device);
        let distribution = |std| {
            let gaussians = self.grid.gaussians(boxes, std, &device);
            gaussians.clone() / gaussians.sum_dim(1) * presence.clone()
        };
        let label = Tensor::cat(vec![distribution(LABEL_STD), 1.0 - presence.clone()], 1);
        let logits = Tensor::cat(vec![self.logits.clone(), presence.zeros_like()], 1);
        let cross_entropy = -(log_softmax(logits, 1) * label).sum_dim(1);

        let truth = upload(boxes.as_flattened().to_vec(), [boxes.len(), 4, 1], &device);
        let dense_loss: Tensor<2> =
            (1.0 - generalised_iou(self.boxes.clone(), truth.clone())) * distribution(BOX_STD);
        let centres = Vec::from_iter(boxes.iter().copied().map(centre));
        let voted = self.edges(self.logits_near(&centres, f32::INFINITY));
        let vote_loss: Tensor<2> = (1.0 - generalised_iou(voted.unsqueeze_dim(2), truth)) * presence;
        (cross_entropy + (dense_loss.sum_dim(1) + vote_loss) * BOX_COEF).mean()
    }

    /// The logits that make up a peak at one point of each region. No gradient passes.
    fn logits_near(&self, points: &[[f32; 2]], radius: f32) -> Tensor<2> {
        let window = points.iter().flat_map(|&point| self.grid.log_gaussian(point, PEAK_STD));
        let window = window.map(|weight| if weight < -0.5 * radius * radius { MIN_EXPONENT } else { weight });
        self.logits.clone().without_autodiff()
            + upload(window.collect(), self.logits.dims(), &self.coordinates.device())
    }

    /// The box of that peak, `[B, 4]`. Its cells agree on a rough one, and then those along each edge vote on it.
    fn edges(&self, logits_near: Tensor<2>) -> Tensor<2> {
        let rough =
            (self.boxes.clone().without_autodiff() * softmax(logits_near, 1).unsqueeze_dim(1)).sum_dim(2);
        let opposite = rough.clone().roll_dim(2, 1);
        let size = (rough.clone() - opposite.clone()).abs();
        let middle = (rough.clone() + opposite) / 2.0;
        let across = ((self.coordinates.clone() - rough) / (size.clone() * 0.12 + 3.0)).square();
        let along =
            ((self.coordinates.clone() - middle) / (size * 0.5 + 4.0)).square().square().roll_dim(1, 1);
        let window = ((across + along) * -0.5).clamp_min(MIN_EXPONENT);
        (softmax(self.vote_logits.clone() + window, 2) * self.votes.clone()).sum_dim(2).squeeze_dim(2)
    }
}
