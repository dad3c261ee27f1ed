//! Temporal-difference errors.

use burn::prelude::*;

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
    let target = r_t + discount_t * q_next.detach().max_dim(1);
    q_t.gather(1, a_t) - target
}
