//! Two filters that are fitted online, by ridge regression on remembered frames.
//!
//! The centre filter responds where the object's centre is. The mask filter is a single cell, and responds all
//! over its box, which tells it from a neighbour that it touches.

use burn::prelude::*;

use super::grid::{Edges, Grid};
use crate::nn::solver::conjugate_gradient;
use crate::ops::shapes::XcorrShape;
use crate::ops::xcorr::Xcorr;
use crate::ops::{Kernels, RowTracer, cat, upload};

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
            mask_gram: self.kernels.matmul(weighted.clone().swap_dims(1, 2), self.mask.clone()),
            mask_target: self.kernels.matmul(label.swap_dims(1, 2), weighted).squeeze_dim(1),
        }
    }

    /// Those of the centre filter, `[B, N]`, and of the mask filter, `[B, N, 1]`.
    pub(super) fn responses(&self, filters: Filters) -> (Tensor<2>, Tensor<3>) {
        (
            self.windows().response(filters.centre),
            self.kernels.matmul(self.mask.clone(), filters.mask.unsqueeze_dim(2)),
        )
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
    /// Each sample has a weight for each object, and the first's is above 0. Each filter has a `[B, 1]` ridge.
    pub(super) fn fit(
        samples: &[(&FilterSample, Vec<f32>)],
        [centre_ridge, mask_ridge]: [Tensor<2>; 2],
        kernels: Kernels,
    ) -> Self {
        let total = |object: usize| samples.iter().map(|(_, weights)| weights[object]).sum::<f32>();
        let mut terms = Vec::new();
        for (sample, weights) in samples {
            let shares = weights.iter().enumerate().map(|(object, weight)| weight / total(object));
            let share = upload(shares.collect(), [weights.len(), 1], &sample.label.device());
            let tracer = RowTracer::new(kernels);
            let label = tracer.vector(sample.label.clone());
            let weight = (label * CENTRE_WEIGHTS[1] + CENTRE_WEIGHTS[0]) * tracer.vector(share.clone());
            let [cell_weights, weighted_label] = tracer.outputs([&[weight], &[label * weight]]);
            terms.push(Term { sample, share, cell_weights, weighted_label });
        }
        let sum = |of_term: &dyn Fn(&Term) -> Summand, last: Option<Summand>| {
            weighted_sum(terms.iter().map(of_term).chain(last), kernels)
        };

        let centre_matrix = |filter: Tensor<2>| {
            let of_term = |Term { sample: FilterSample { windows, .. }, cell_weights, .. }: &Term| {
                (windows.transposed(windows.response(filter.clone()) * cell_weights.clone()), None)
            };
            sum(&of_term, Some((filter.clone(), Some(centre_ridge.clone()))))
        };
        let centre_target =
            sum(&|term| (term.sample.windows.transposed(term.weighted_label.clone()), None), None);

        let gram = sum(&|term| (term.sample.mask_gram.clone().flatten(1, 2), Some(term.share.clone())), None);
        let gram = gram.reshape(terms[0].sample.mask_gram.dims());
        let mask_matrix = |filter: Tensor<2>| {
            let product = kernels.matmul(gram.clone(), filter.clone().unsqueeze_dim(2)).squeeze_dim(2);
            weighted_sum([(product, None), (filter, Some(mask_ridge.clone()))], kernels)
        };
        let mask_target = sum(&|term| (term.sample.mask_target.clone(), Some(term.share.clone())), None);
        Self {
            centre: conjugate_gradient(kernels, centre_matrix, centre_target, CENTRE_ITERATIONS),
            mask: conjugate_gradient(kernels, mask_matrix, mask_target, MASK_ITERATIONS),
        }
    }

    /// One batch of all their objects.
    pub fn cat<'a>(filters: impl Iterator<Item = &'a Self>) -> Self {
        let (centre, mask) = filters.map(|filters| (filters.centre.clone(), filters.mask.clone())).unzip();
        Self { centre: cat(centre, 0), mask: cat(mask, 0) }
    }
}

/// A sample's part in a fit.
struct Term<'a> {
    sample: &'a FilterSample,
    /// `[B, 1]`.
    share: Tensor<2>,
    /// The centre filter's, and the label times those: `[B, N]`.
    cell_weights: Tensor<2>,
    weighted_label: Tensor<2>,
}

/// `[B, n]`, and any `[B, 1]` weight of it.
type Summand = (Tensor<2>, Option<Tensor<2>>);

fn weighted_sum(summands: impl IntoIterator<Item = Summand>, kernels: Kernels) -> Tensor<2> {
    let tracer = RowTracer::new(kernels);
    let weighted = |(rows, weight): Summand| {
        weight.into_iter().fold(tracer.vector(rows), |row, weight| row * tracer.vector(weight))
    };
    tracer
        .output(summands.into_iter().map(weighted).reduce(|sum, term| sum + term).expect("there is a sample"))
}
