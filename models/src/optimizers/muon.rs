//! Muon's step for a matrix (Jordan et al. 2024), at the size of AdamW's (Liu et al. 2025).

use burn::prelude::*;

use super::rules::Hyperparameters;
use crate::ops::optimizer::apply;
use crate::ops::program::Program;

/// A narrower matrix is a head or an embedding, which does better under AdamW.
const MIN_SIDE: usize = 16;
const ITERATIONS: usize = 5;
/// Of `aσ + bσ³ + cσ⁵`, which is steep at 0, and then keeps σ between about 0.7 and 1.2.
const COEFFICIENTS: [f32; 3] = [3.4445, -4.775, 2.0315];
/// The root mean square of a typical step of AdamW, over its rate.
const STEP_RMS: f64 = 0.2;
const MIN_NORM: f32 = 1e-7;

/// Whether Muon steps a flat parameter that has so many `rows`.
pub(super) fn is_matrix(parameter: &Tensor<1>, rows: usize) -> bool {
    rows >= MIN_SIDE && parameter.dims()[0] / rows >= MIN_SIDE
}

/// Changes `[θ, m]`, unless `clip_state` skips the step.
pub(super) fn step(
    step: &Hyperparameters,
    rows: usize,
    mut values: Vec<Tensor<1>>,
    gradient: Tensor<1>,
    clip_state: Tensor<1>,
) -> Vec<Tensor<1>> {
    let nesterov = Program::record(2, |values, g| {
        let [direction, m] = values else { unreachable!() };
        *m = step.momentum * *m + g;
        *direction = step.momentum * *m + g;
    });
    let parameter = std::mem::replace(&mut values[0], gradient.zeros_like());
    let mut values = apply(&nesterov, values, gradient.clone(), clip_state.clone());

    let columns = parameter.dims()[0] / rows;
    let direction = orthogonalised(values.remove(0).reshape([rows, columns])).reshape([-1]);
    let scale = STEP_RMS * (rows.max(columns) as f64).sqrt();
    let descend = Program::record(2, |values, _| {
        let [theta, direction] = values else { unreachable!() };
        *theta = (1.0 - step.lr * step.weight_decay) * *theta - step.lr * scale * *direction;
    });
    values.insert(0, apply(&descend, vec![parameter, direction], gradient, clip_state).remove(0));
    values
}

/// Brings every singular value near 1, by Newton–Schulz iteration.
fn orthogonalised(matrix: Tensor<2>) -> Tensor<2> {
    let [rows, columns] = matrix.dims();
    if rows > columns {
        // The Gram matrix is then the smaller one.
        return orthogonalised(matrix.transpose()).transpose();
    }
    let [a, b, c] = COEFFICIENTS;
    let norm = matrix.clone().square().sum().sqrt().clamp_min(MIN_NORM);
    (0..ITERATIONS).fold(matrix / norm.unsqueeze(), |x, _| {
        let gram = x.clone().matmul(x.clone().transpose());
        let polynomial = gram.clone() * b + gram.clone().matmul(gram) * c;
        x.clone() * a + polynomial.matmul(x)
    })
}
