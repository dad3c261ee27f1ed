//! Fits a correlation filter by conjugate gradient.

use burn::prelude::*;

use super::maps::mean;
use crate::ops::xcorr::Xcorr;

/// Each fit starts from zero and takes this many steps, since the features were learnt for just that.
const ITERATIONS: usize = 6;

/// Ridge regression from the windows `X` of the templates to a label `y`.
///
/// The filter is `f = m ∘ w` for a learnt spatial mask `m`, and `w` solves `(m XᵀX m + λ) w = m Xᵀy`.
pub(super) struct RidgeRegression {
    pub(super) templates: Vec<Xcorr>,
    /// `[1, filter² × C]`.
    pub(super) mask: Tensor<2>,
    /// `[1, 1]`.
    pub(super) lambda: Tensor<2>,
}

impl RidgeRegression {
    /// From the label, `[B, positions²]`, to the filter, `[B, filter² × C]`.
    pub(super) fn solve(&self, label: Tensor<2>) -> Tensor<2> {
        let mut residual = self.back_project(|_| label.clone());
        let mut residual_norm = dot(&residual, &residual);
        let mut direction = residual.clone();
        let mut filter = residual.zeros_like();
        for _ in 0..ITERATIONS {
            let masked = direction.clone() * self.mask.clone();
            let data_term = self.back_project(|template| template.response(masked.clone()));
            let product = data_term + direction.clone() * self.lambda.clone();
            let alpha = residual_norm.clone() / dot(&direction, &product);
            filter = filter + masked * alpha.clone();
            residual = residual - product * alpha;
            let next_norm = dot(&residual, &residual);
            let beta = next_norm.clone() / residual_norm;
            direction = residual.clone() + direction * beta;
            residual_norm = next_norm;
        }
        filter
    }

    /// `m Xᵀ r`, averaged over the templates.
    fn back_project(&self, response: impl Fn(&Xcorr) -> Tensor<2>) -> Tensor<2> {
        mean(self.templates.iter().map(|template| template.transposed(response(template))))
            * self.mask.clone()
    }
}

/// Row by row, and never 0: `[B, n]` to `[B, 1]`.
pub(super) fn dot(a: &Tensor<2>, b: &Tensor<2>) -> Tensor<2> {
    (a.clone() * b.clone()).sum_dim(1) + 1e-9
}
