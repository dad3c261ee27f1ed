//! Two filters that are fitted online, by ridge regression on remembered frames.
//!
//! The centre filter responds where the object's centre is. The mask filter is a single cell, and responds all
//! over its box, which tells it from a neighbour that it touches.

use burn::prelude::*;

use super::grid::{Edges, Grid};
use crate::nn::solver::conjugate_gradient;
use crate::ops::shapes::XcorrShape;
use crate::ops::xcorr::Xcorr;
use crate::ops::{Kernels, upload};

/// Of the centre filter and of its Gaussian label, in cells.
const SIDE: usize = 5;
const LABEL_STD: f32 = 0.9;
/// Each fit starts from zero and takes this many steps, since the features are learnt for just that.
const CENTRE_ITERATIONS: usize = 4;
const MASK_ITERATIONS: usize = 8;
/// A cell's weight in a fit is the first, plus the second times its label. The ground has many more cells.
const CENTRE_WEIGHTS: [f32; 2] = [0.3, 2.0];
const MASK_WEIGHTS: [f32; 2] = [1.0, 3.0];

/// What the filters read of a batch of search regions.
#[derive(Clone)]
pub(super) struct FilterMaps {
    /// With the margin that gives the centre filter a position on each cell.
    centre: Tensor<4>,
    /// `[B, N, C]`.
    mask: Tensor<3>,
    grid: Grid,
    kernels: Kernels,
}

impl FilterMaps {
    /// Each is `[B, S, S, C]`.
    pub(super) fn new(centre: Tensor<4>, mask: Tensor<4>, kernels: Kernels) -> Self {
        Self {
            grid: Grid(mask.dims()[1]),
            centre: kernels.pad(centre, SIDE / 2),
            mask: mask.flatten(1, 2),
            kernels,
        }
    }

    pub(super) fn region(&self, index: usize) -> Self {
        Self {
            centre: self.centre.clone().narrow(0, index, 1),
            mask: self.mask.clone().narrow(0, index, 1),
            ..*self
        }
    }

    pub(super) fn sample(&self, boxes: &[Edges]) -> FilterSample {
        let device = self.mask.device().without_autodiff();
        let label = self.grid.masks(boxes, &device).unsqueeze_dim::<3>(2);
        let weighted = self.mask.clone() * (label.clone() * MASK_WEIGHTS[1] + MASK_WEIGHTS[0]);
        FilterSample {
            windows: self.windows(),
            label: self.grid.gaussians(boxes, LABEL_STD, &device),
            mask_gram: weighted.clone().swap_dims(1, 2).matmul(self.mask.clone()),
            mask_target: label.swap_dims(1, 2).matmul(weighted).squeeze_dim(1),
        }
    }

    /// Those of the centre filter, `[B, N]`, and of the mask filter, `[B, N, 1]`.
    pub(super) fn responses(&self, filters: Filters) -> (Tensor<2>, Tensor<3>) {
        (self.windows().response(filters.centre), self.mask.clone().matmul(filters.mask.unsqueeze_dim(2)))
    }

    fn windows(&self) -> Xcorr {
        let [_, side, _, channels] = self.centre.dims();
        Xcorr::new(self.centre.clone(), XcorrShape { side, filter: SIDE, channels }, self.kernels)
    }
}

/// A frame that the filters are fitted to, for each object of a batch.
#[derive(Clone)]
pub struct FilterSample {
    windows: Xcorr,
    /// `[B, N]`.
    label: Tensor<2>,
    /// The two sides of the mask filter's normal equations: `[B, C, C]` and `[B, C]`.
    mask_gram: Tensor<3>,
    mask_target: Tensor<2>,
}

/// The filters of each object of a batch.
#[derive(Clone)]
pub struct Filters {
    /// `[B, SIDE² × C]`.
    centre: Tensor<2>,
    /// `[B, C]`.
    mask: Tensor<2>,
}

impl Filters {
    /// Each sample has a weight for each object, and the first's is above 0. Each filter has its own ridge.
    pub(super) fn fit(
        samples: &[(&FilterSample, Vec<f32>)],
        [centre_ridge, mask_ridge]: [Tensor<2>; 2],
    ) -> Self {
        let total = |object: usize| samples.iter().map(|(_, weights)| weights[object]).sum::<f32>();
        let mut terms = Vec::new();
        for (sample, weights) in samples {
            let shares = weights.iter().enumerate().map(|(object, weight)| weight / total(object));
            let share = upload(shares.collect(), [weights.len(), 1], &sample.label.device());
            let cell_weights = (sample.label.clone() * CENTRE_WEIGHTS[1] + CENTRE_WEIGHTS[0]) * share.clone();
            terms.push((*sample, share, cell_weights));
        }

        let centre_matrix = |filter: Tensor<2>| {
            let term = |(FilterSample { windows, .. }, _, weights): &(&FilterSample, _, Tensor<2>)| {
                windows.transposed(windows.response(filter.clone()) * weights.clone())
            };
            sum(terms.iter().map(term)) + filter.clone() * centre_ridge.clone()
        };
        let centre_target = sum(terms
            .iter()
            .map(|(sample, _, weights)| sample.windows.transposed(sample.label.clone() * weights.clone())));

        let gram = sum(terms
            .iter()
            .map(|(sample, share, _)| sample.mask_gram.clone() * share.clone().unsqueeze_dim(2)));
        let mask_matrix = |filter: Tensor<2>| {
            (gram.clone() * filter.clone().unsqueeze_dim(1)).sum_dim(2).squeeze_dim(2)
                + filter * mask_ridge.clone()
        };
        let mask_target =
            sum(terms.iter().map(|(sample, share, _)| sample.mask_target.clone() * share.clone()));
        Self {
            centre: conjugate_gradient(centre_matrix, centre_target, CENTRE_ITERATIONS),
            mask: conjugate_gradient(mask_matrix, mask_target, MASK_ITERATIONS),
        }
    }

    /// One batch of all their objects.
    pub fn cat<'a>(filters: impl Iterator<Item = &'a Self>) -> Self {
        let (centre, mask) = filters.map(|filters| (filters.centre.clone(), filters.mask.clone())).unzip();
        Self { centre: Tensor::cat(centre, 0), mask: Tensor::cat(mask, 0) }
    }
}

fn sum<const D: usize>(terms: impl Iterator<Item = Tensor<D>>) -> Tensor<D> {
    terms.reduce(|sum, term| sum + term).expect("there is a sample")
}
