//! Muon's step for a matrix (Jordan et al. 2024), at the size of AdamW's (Liu et al. 2025).

use burn::prelude::*;

use super::rules::Hyperparameters;
use crate::ops::optimizer::apply;
use crate::ops::optimizer::{Parameter, Update};
use crate::ops::{RowTracer, scaled_product};

/// A narrower matrix is a head or an embedding, which does better under AdamW.
const MIN_SIDE: usize = 16;
const ITERATIONS: i32 = 5;
/// Of `aσ + bσ³ + cσ⁵`, which is steep at 0, and then keeps σ between about 0.7 and 1.2.
const COEFFICIENTS: [f32; 3] = [3.4445, -4.775, 2.0315];
/// The root mean square of a typical step of AdamW, over its rate.
const STEP_RMS: f32 = 0.2;
const MIN_NORM: f32 = 1e-7;

/// Whether Muon steps a parameter of this shape.
pub(super) fn is_matrix(shape: &Shape) -> bool {
    shape[0] >= MIN_SIDE && shape.num_elements() / shape[0] >= MIN_SIDE
}

/// Changes `[θ, m]` of each of the `matrices`, which have so many `rows`, unless `clip_state` skips the step.
pub(super) fn step(
    step: &Hyperparameters,
    matrices: Vec<Parameter>,
    rows: &[usize],
    clip_state: &Tensor<1>,
) -> Vec<Vec<Tensor<1>>> {
    // The gradient stands in for the direction, which is only written.
    let take_weights = |Parameter { mut values, gradient }| {
        (std::mem::replace(&mut values[0], gradient.clone()), Parameter { values, gradient })
    };
    let (weights, momenta): (Vec<_>, Vec<_>) = matrices.into_iter().map(take_weights).unzip();
    let nesterov: &Update = &|values, g, _| {
        let [direction, m] = values else { unreachable!() };
        *m = step.momentum * *m + g;
        *direction = step.momentum * *m + g;
    };
    let mut results = apply(nesterov, momenta, clip_state.clone());

    let with_direction = |((weight, values), &rows): ((Tensor<1>, &mut Vec<Tensor<1>>), &usize)| {
        let columns = weight.dims()[0] / rows;
        let size = STEP_RMS * (rows.max(columns) as f32).sqrt();
        let direction = orthogonalised(values.remove(0).reshape([rows, columns]), size).reshape([-1]);
        Parameter { values: vec![weight, direction.clone()], gradient: direction }
    };
    let descend: &Update = &|values, _, _| {
        let [theta, direction] = values else { unreachable!() };
        *theta = (1.0 - step.lr * step.weight_decay) * *theta - step.lr * *direction;
    };
    let descents = weights.into_iter().zip(&mut results).zip(rows).map(with_direction).collect();
    for (values, mut stepped) in results.iter_mut().zip(apply(descend, descents, clip_state.clone())) {
        values.insert(0, stepped.remove(0));
    }
    results
}

/// Brings every singular value near `size`, by Newton–Schulz iteration.
fn orthogonalised(matrix: Tensor<2>, size: f32) -> Tensor<2> {
    let [rows, columns] = matrix.dims();
    let [a, b, c] = COEFFICIENTS;
    let tracer = RowTracer::default();
    let mean_square = tracer.mean(tracer.vector(matrix.clone()).square());

    // The iterate is `factor × x`. With that kept apart, an iteration is three products and nothing else.
    let mut factor = 1.0 / (size * a.powi(ITERATIONS));
    let tracer = RowTracer::default();
    let norm = (tracer.vector(mean_square.unsqueeze()) * (rows * columns) as f32).sqrt().max(MIN_NORM);
    let mut x = tracer.output(tracer.vector(matrix) / (norm * factor));
    // The Gram matrix is the smaller of the two.
    let product = |scale, left, right, addend| match rows <= columns {
        true => scaled_product(scale, left, right, addend),
        false => scaled_product(scale, right, left, addend),
    };
    for _ in 0..ITERATIONS {
        let gram = product(factor * factor, x.clone(), x.clone().transpose(), None);
        let polynomial = product(c / b, gram.clone(), gram.clone(), Some(gram));
        x = product(b / a, polynomial, x.clone(), Some(x));
        factor *= a;
    }
    x
}
