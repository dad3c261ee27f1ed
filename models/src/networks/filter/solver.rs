//! Fits a correlation filter by conjugate gradient.

use burn::prelude::*;

use super::maps::mean;
use crate::nn::solver::conjugate_gradient;
use crate::ops::RowTracer;
use crate::ops::Xcorr;

/// Each fit starts from zero and takes this many steps, since the features were learnt for just that.
const ITERATIONS: usize = 6;

/// Ridge regression from the windows `X` of the templates to a label `y`.
///
/// The filter is `f = m ∘ w` for a learnt spatial mask `m`, and `w` solves `(m XᵀX m + λ) w = m Xᵀy`.
pub(super) struct RidgeRegression {
    pub(super) templates: Vec<Xcorr>,
    /// `[B, filter² × C]`.
    pub(super) mask: Tensor<2>,
    /// `[B, 1]`.
    pub(super) lambda: Tensor<2>,
}

impl RidgeRegression {
    /// From the label, `[B, positions²]`, to the filter, `[B, filter² × C]`.
    pub(super) fn solve(&self, label: Tensor<2>) -> Tensor<2> {
        let normal_matrix = |weights: Tensor<2>| {
            let filter = self.masked(weights.clone());
            let tracer = RowTracer::default();
            let projection = self.back_project(|template| template.response(filter.clone()));
            let [projection, weights, mask, lambda] =
                [projection, weights, self.mask.clone(), self.lambda.clone()].map(|rows| tracer.vector(rows));
            tracer.output(projection * mask + weights * lambda)
        };
        let target = self.masked(self.back_project(|_| label.clone()));
        self.masked(conjugate_gradient(normal_matrix, target, ITERATIONS))
    }

    /// `Xᵀ r`, averaged over the templates.
    fn back_project(&self, response: impl Fn(&Xcorr) -> Tensor<2>) -> Tensor<2> {
        mean(self.templates.iter().map(|template| template.transposed(response(template))))
    }

    fn masked(&self, weights: Tensor<2>) -> Tensor<2> {
        let tracer = RowTracer::default();
        tracer.output(tracer.vector(weights) * tracer.vector(self.mask.clone()))
    }
}
