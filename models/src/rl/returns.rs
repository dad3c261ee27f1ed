//! Returns from rewards.

use burn::prelude::*;
use burn::tensor::IndexingUpdateOp;

use crate::ops::{indices, upload};

/// `R_t = r_t + discount · R_{t+1}` within each episode. Rewards and returns are `[N, 1]`.
pub fn discounted_returns(rewards: Tensor<2>, lengths: &[usize], discount: f32) -> Tensor<2> {
    if discount == 0.0 {
        return rewards;
    }
    let device = rewards.device();
    let batch = lengths.len();
    let steps = lengths.iter().copied().max().unwrap_or(0);

    // One product with a triangle of powers takes the place of a launch for each step.
    let power = |reward_t: usize, t: usize| reward_t.checked_sub(t).map_or(0.0, |n| discount.powi(n as i32));
    let powers = (0..steps * steps).map(|at| power(at / steps, at % steps)).collect();
    let powers = upload(powers, [steps, steps], &device);

    let rows = indices((0..batch).flat_map(|e| e * steps..e * steps + lengths[e]), &device);
    let padded = Tensor::zeros([batch * steps, 1], &device);
    let padded = padded.select_assign(0, rows.clone(), rewards, IndexingUpdateOp::Add);
    let returns = padded.reshape([batch, steps]).matmul(powers); // [B, T]
    returns.reshape([batch * steps, 1]).select(0, rows)
}

/// The λ-return of each step (Sutton 1988), where episodes are equally long and rewarded only at their end.
///
/// # Shapes
/// - values, output: `[B, T]`
/// - reward: `[B, 1]`
pub fn lambda_returns(values: Tensor<2>, reward: Tensor<2>, lambda: f32) -> Tensor<2> {
    let [batch, steps] = values.dims();
    let targets = Tensor::cat(vec![values.clone().narrow(1, 1, steps - 1), reward], 1);
    let td_errors = targets - values.clone();
    let advantages = discounted_returns(td_errors.reshape([-1, 1]), &vec![steps; batch], lambda);
    values + advantages.reshape([batch, steps])
}
