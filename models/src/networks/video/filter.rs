//! Two filters that are fitted online, by ridge regression on remembered frames.
//!
//! The centre filter responds where the object's centre is. The mask filter is a single cell, and responds all
//! over its box, which tells it from a neighbour that it touches.

use burn::prelude::*;

use super::grid::{Edges, Grid};
use crate::nn::solver::conjugate_gradient;
use crate::ops;
use crate::ops::Xcorr;
use crate::ops::XcorrShape;
use crate::ops::{Change, RowTracer, Tensors, cat, matmul, upload};

/// The side of the centre filter, in cells.
const SIDE: usize = 5;
/// The standard deviation of its Gaussian label, in cells.
const LABEL_STD: f32 = 0.9;
/// Each fit starts from zero and takes this many steps, since the features are learnt for just that.
const CENTRE_ITERATIONS: usize = 4;
const MASK_ITERATIONS: usize = 8;
// A cell's weight in a fit is the ground's plus its label times the label's, since the ground has many more cells.
const CENTRE_GROUND_WEIGHT: f32 = 0.3;
const CENTRE_LABEL_WEIGHT: f32 = 2.0;
const MASK_GROUND_WEIGHT: f32 = 1.0;
const MASK_LABEL_WEIGHT: f32 = 3.0;

/// What the filters read of a batch of search regions.
#[derive(Clone)]
pub(super) struct FilterMaps {
    /// With the margin that gives the centre filter a position on each cell.
    centre: Tensor<4>,
    /// `[B, N, C]`.
    pub(super) mask: Tensor<3>,
    grid: Grid,
}

impl FilterMaps {
    /// Each is `[B, S, S, C]`.
    pub(super) fn new(centre: Tensor<4>, mask: Tensor<4>) -> Self {
        Self { grid: Grid(mask.dims()[1]), centre: ops::pad(centre, SIDE / 2), mask: mask.flatten(1, 2) }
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
        let weighted = self.mask.clone() * (label.clone() * MASK_LABEL_WEIGHT + MASK_GROUND_WEIGHT);
        FilterSample {
            windows: self.windows(),
            label: self.grid.gaussians(boxes, LABEL_STD, &device),
            mask_gram: matmul(weighted.clone().swap_dims(1, 2), self.mask.clone()),
            mask_target: matmul(label.swap_dims(1, 2), weighted).squeeze_dim(1),
        }
    }

    /// The responses of the centre filter, `[B, N]`, and of the mask filter, `[B, N, 1]`.
    pub(super) fn responses(&self, filters: Filters) -> (Tensor<2>, Tensor<3>) {
        (self.windows().response(filters.centre), matmul(self.mask.clone(), filters.mask.unsqueeze_dim(2)))
    }

    fn windows(&self) -> Xcorr {
        let [_, side, _, channels] = self.centre.dims();
        Xcorr::new(self.centre.clone(), XcorrShape { side, filter: SIDE, channels })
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

impl Tensors for FilterSample {
    fn replace_each(&mut self, change: &mut Change) {
        ((&mut self.windows, &mut self.label), (&mut self.mask_gram, &mut self.mask_target))
            .replace_each(change);
    }
}

/// The filters of each object of a batch.
#[derive(Clone)]
pub struct Filters {
    /// `[B, SIDE² × C]`.
    centre: Tensor<2>,
    /// `[B, C]`.
    mask: Tensor<2>,
}

impl Tensors for Filters {
    fn replace_each(&mut self, change: &mut Change) {
        [&mut self.centre, &mut self.mask].replace_each(change);
    }
}

impl Filters {
    /// Each sample has a weight for each object, and the first's is above 0. Each filter has a `[B, 1]` ridge.
    pub(super) fn fit(
        samples: &[(&FilterSample, Vec<f32>)],
        [centre_ridge, mask_ridge]: [Tensor<2>; 2],
    ) -> Self {
        let samples = WeightedSamples::new(samples);

        // Both solve (XᵀWX + λI) f = XᵀWy.
        let centre_matrix =
            |f: Tensor<2>| sum(samples.gram(&f).chain([Term::times(f.clone(), &centre_ridge)]));
        let centre = conjugate_gradient(centre_matrix, sum(samples.correlate_labels()), CENTRE_ITERATIONS);

        let gram = samples.mean(|sample| sample.mask_gram.clone().flatten(1, 2));
        let gram = gram.reshape(samples.0[0].sample.mask_gram.dims());
        let mask_matrix = |f: Tensor<2>| {
            let product = matmul(gram.clone(), f.clone().unsqueeze_dim(2)).squeeze_dim(2);
            sum([Term::plain(product), Term::times(f, &mask_ridge)])
        };
        let mask_target = samples.mean(|sample| sample.mask_target.clone());
        Self { centre, mask: conjugate_gradient(mask_matrix, mask_target, MASK_ITERATIONS) }
    }

    /// One batch of all their objects.
    pub fn cat<'a>(filters: impl Iterator<Item = &'a Self>) -> Self {
        let (centre, mask) = filters.map(|filters| (filters.centre.clone(), filters.mask.clone())).unzip();
        Self { centre: cat(centre, 0), mask: cat(mask, 0) }
    }
}

/// A sample, with its weights in a fit.
struct Weighted<'a> {
    sample: &'a FilterSample,
    /// The sample's share of each object's total weight: `[B, 1]`.
    share: Tensor<2>,
    /// The diagonal of `W` for the centre filter: `[B, N]`.
    cell_weights: Tensor<2>,
    /// `Wy`: `[B, N]`.
    weighted_label: Tensor<2>,
}

struct WeightedSamples<'a>(Vec<Weighted<'a>>);

impl<'a> WeightedSamples<'a> {
    fn new(samples: &[(&'a FilterSample, Vec<f32>)]) -> Self {
        let total = |object: usize| samples.iter().map(|(_, weights)| weights[object]).sum::<f32>();
        let weigh = |&(sample, ref weights): &(&'a FilterSample, Vec<f32>)| {
            let shares = weights.iter().enumerate().map(|(object, weight)| weight / total(object));
            let share = upload(shares.collect(), [weights.len(), 1], &sample.label.device());
            let tracer = RowTracer::default();
            let label = tracer.vector(sample.label.clone());
            let weight = (label * CENTRE_LABEL_WEIGHT + CENTRE_GROUND_WEIGHT) * tracer.vector(share.clone());
            let [cell_weights, weighted_label] = tracer.outputs([&[weight], &[label * weight]]);
            Weighted { sample, share, cell_weights, weighted_label }
        };
        Self(samples.iter().map(weigh).collect())
    }

    /// `XᵀWX f`, sample by sample.
    fn gram(&self, f: &Tensor<2>) -> impl Iterator<Item = Term> {
        self.0.iter().map(|Weighted { sample: FilterSample { windows, .. }, cell_weights, .. }| {
            Term::plain(windows.transposed(windows.response(f.clone()) * cell_weights.clone()))
        })
    }

    /// `XᵀWy`, sample by sample.
    fn correlate_labels(&self) -> impl Iterator<Item = Term> {
        self.0.iter().map(|each| Term::plain(each.sample.windows.transposed(each.weighted_label.clone())))
    }

    fn mean(&self, value: impl Fn(&FilterSample) -> Tensor<2>) -> Tensor<2> {
        sum(self.0.iter().map(|each| Term::times(value(each.sample), &each.share)))
    }
}

/// `[B, n]` values, perhaps times a `[B, 1]` factor. They stay apart so that a whole [`sum`] is one operation.
struct Term(Tensor<2>, Option<Tensor<2>>);

impl Term {
    fn plain(values: Tensor<2>) -> Self {
        Self(values, None)
    }

    fn times(values: Tensor<2>, factor: &Tensor<2>) -> Self {
        Self(values, Some(factor.clone()))
    }
}

fn sum(terms: impl IntoIterator<Item = Term>) -> Tensor<2> {
    let tracer = RowTracer::default();
    let product = |Term(values, factor)| {
        factor.into_iter().fold(tracer.vector(values), |row, by| row * tracer.vector(by))
    };
    tracer.output(terms.into_iter().map(product).reduce(|sum, term| sum + term).expect("there is a sample"))
}
