//! Solves linear systems differentiably.

use burn::prelude::*;

/// So many steps from zero towards `matrix(x) = target`, for each row of `[B, n]` on its own.
///
/// `matrix` must be symmetric and positive definite.
pub(crate) fn conjugate_gradient(
    matrix: impl Fn(Tensor<2>) -> Tensor<2>,
    target: Tensor<2>,
    iterations: usize,
) -> Tensor<2> {
    let mut solution = target.zeros_like();
    let mut residual_norm = dot(&target, &target);
    let mut direction = target.clone();
    let mut residual = target;
    for _ in 0..iterations {
        let product = matrix(direction.clone());
        let alpha = residual_norm.clone() / dot(&direction, &product);
        solution = solution + direction.clone() * alpha.clone();
        residual = residual - product * alpha;
        let next_norm = dot(&residual, &residual);
        let beta = next_norm.clone() / residual_norm;
        direction = residual.clone() + direction * beta;
        residual_norm = next_norm;
    }
    solution
}

/// Row by row, and never 0: `[B, n]` to `[B, 1]`.
pub(crate) fn dot(a: &Tensor<2>, b: &Tensor<2>) -> Tensor<2> {
    (a.clone() * b.clone()).sum_dim(1) + 1e-9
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
