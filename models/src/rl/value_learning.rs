//! Temporal-difference errors.

use burn::prelude::*;

use crate::ops::RowTracer;

/// The error of `q_t` against Q-learning's target, `r_t + discount_t · max q_next` (Watkins 1989).
/// A discount of 0 means "done".
///
/// For SARSA and Double DQN, pass only the chosen action's value as `q_next`.
///
/// # Shapes
/// - q_t: `[B, actions]`
/// - q_next: `[B, actions]` or `[B, 1]`
/// - a_t, r_t, discount_t, output: `[B, 1]`
pub fn td_error(
    q_t: Tensor<2>,
    a_t: Tensor<2, Int>,
    r_t: Tensor<2>,
    discount_t: Tensor<2>,
    q_next: Tensor<2>,
) -> Tensor<2> {
    let tracer = RowTracer::default();
    let [q_t, a_t, r_t, discount_t, q_next] =
        [q_t, a_t.float(), r_t, discount_t, q_next.without_autodiff()].map(|rows| tracer.vector(rows));
    tracer.output(q_t.gather(a_t) - (r_t + discount_t * q_next.largest()))
}
