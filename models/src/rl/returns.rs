//! Returns from rewards.

use burn::prelude::*;

use crate::ops::{cat, indices, matmul, upload};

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

    // Past its end, an episode takes the 0 that follows all rewards.
    let [count, _] = rewards.dims();
    let mut next_rows = 0..;
    let mut row =
        |is_played: bool| if is_played { next_rows.next().expect("the range is endless") } else { count };
    let padded_rows = Vec::from_iter((0..batch * steps).map(|at| row(at % steps < lengths[at / steps])));
    let padded =
        cat(vec![rewards, upload(vec![0.0], [1, 1], &device)], 0).select(0, indices(padded_rows, &device));
    let rows = indices((0..batch).flat_map(|e| e * steps..e * steps + lengths[e]), &device);
    let returns = matmul(padded.reshape([batch, steps]), powers); // [B, T]
    returns.reshape([batch * steps, 1]).select(0, rows)
}

/// The advantage of each step of one sequence, by generalised advantage estimation (Schulman et al. 2016).
///
/// `A_t = δ_t + λ · discount_t · A_{t+1}`, where `δ_t = r_t + discount_t · v_{t+1} − v_t`. A discount of 0 means
/// "done". `values` has one more entry than there are steps.
pub fn generalised_advantages(r_t: &[f32], discount_t: &[f32], values: &[f32], lambda: f32) -> Vec<f32> {
    let mut advantages = vec![0.0; r_t.len()];
    let mut advantage = 0.0;
    for t in (0..r_t.len()).rev() {
        let td_error = r_t[t] + discount_t[t] * values[t + 1] - values[t];
        advantage = td_error + lambda * discount_t[t] * advantage;
        advantages[t] = advantage;
    }
    advantages
}
