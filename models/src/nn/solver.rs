//! Solves linear systems differentiably.

use burn::prelude::*;

use crate::ops::{RowTracer, Value};

/// So many steps from zero towards `matrix(x) = target`, for each row of `[B, n]` on its own.
///
/// `matrix` must be symmetric and positive definite.
pub(crate) fn conjugate_gradient(
    matrix: impl Fn(Tensor<2>) -> Tensor<2>,
    target: Tensor<2>,
    iterations: usize,
) -> Tensor<2> {
    let step = |[solution, residual, direction]: [Tensor<2>; 3], _| {
        let tracer = RowTracer::default();
        let product = tracer.vector(matrix(direction.clone()));
        let [solution, residual, direction] = [solution, residual, direction].map(|rows| tracer.vector(rows));
        let residual_norm = dot(residual, residual);
        let alpha = residual_norm / dot(direction, product);
        let residual = residual - product * alpha;
        let beta = dot(residual, residual) / residual_norm;
        tracer.outputs([&[solution + direction * alpha], &[residual], &[residual + direction * beta]])
    };
    let [solution, ..] = (0..iterations).fold([target.zeros_like(), target.clone(), target], step);
    solution
}

/// It is never 0.
pub(crate) fn dot<'a>(a: Value<'a>, b: Value<'a>) -> Value<'a> {
    (a * b).sum() + 1e-9
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::backend::flex;
    use crate::ops::{upload, values};

    #[test]
    fn two_steps_solve_two_equations() {
        let matrix = upload(vec![4.0, 1.0, 1.0, 3.0], [2, 2], &flex());
        let targets = upload(vec![1.0, 2.0, 11.0, 0.0], [2, 2], &flex());
        let solutions = values(conjugate_gradient(|x| x.matmul(matrix.clone()), targets, 2));
        let expected = [1.0 / 11.0, 7.0 / 11.0, 3.0, -1.0];
        assert!(solutions.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5), "{solutions:?}");
    }
}
