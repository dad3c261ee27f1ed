//! Losses and rewards, as functions of arrays that know no network.

use burn::prelude::*;
use burn::tensor::activation::log_softmax;

use crate::ops::{indices, points};

/// The mean distance between the rows of two `[rows, 2]` arrays.
pub fn distance(gaze: Tensor<2>, target: Tensor<2>) -> Tensor<1> {
    // The root has no slope at 0.
    ((gaze - target).square().sum_dim(1) + 1e-12).sqrt().mean()
}

/// The log density of `sample` under a Gaussian at `mean`, less its constant: `[rows, 2]` to `[rows, 1]`.
///
/// Pass the sample as it was before clamping. No gradient reaches it, so `∂/∂μ = (l − μ) / σ²`.
pub fn log_density(sample: Tensor<2>, mean: Tensor<2>, std: f32) -> Tensor<2> {
    (sample.detach() - mean).square().sum_dim(1) * (-0.5 / (std * std))
}

/// REINFORCE with a learned baseline (Williams 1992), for each row. All arrays are `[rows, 1]`.
///
/// The policy's term `−(R − b) log p` is scaled by `weight`; the baseline's is `(R − b)²`.
pub fn reinforce(log_p: Tensor<2>, returns: Tensor<2>, baseline: Tensor<2>, weight: f32) -> Tensor<2> {
    let advantage = returns.detach() - baseline;
    advantage.clone().square() - advantage.detach() * weight * log_p
}

/// Inhibition of return: how near each mean gaze comes to the places already seen.
///
/// Without it, late glimpses settle on one spot.
///
/// # Shapes
/// - mean: `[episodes, steps, 2]`, the gaze chosen after each step
/// - seen: `[episodes, steps, 2]`, the gaze of each step
pub fn crowding(mean: Tensor<3>, seen: Tensor<3>, radius: f32) -> Tensor<1> {
    let gaps = mean.unsqueeze_dim::<4>(2) - seen.detach().unsqueeze_dim(1);
    let nearness = (gaps.square().sum_dim(3) * (-0.5 / (radius * radius))).exp().squeeze_dim::<3>(3);
    nearness.tril(0).sum_dim(2).mean()
}

/// The mean square of how far `[episodes, steps, 2]` gazes lie past `reach`.
///
/// Outside the image every sample is clamped to the same edge, so REINFORCE finds no slope back.
pub fn straying(mean: Tensor<3>, reach: f32) -> Tensor<1> {
    (mean.abs() - reach).clamp_min(0.0).square().mean()
}

/// `min(1, p_now / p_then)`: the weight of a sample that an older policy drew.
pub fn truncated_importance(log_p_now: Tensor<2>, log_p_then: Tensor<2>) -> Tensor<2> {
    (log_p_now - log_p_then).detach().clamp_max(0.0).exp()
}

/// The mean cross-entropy of `[rows, classes]` logits against `[rows, 1]` labels.
pub fn cross_entropy(logits: Tensor<2>, labels: Tensor<2, Int>) -> Tensor<1> {
    -log_softmax(logits, 1).gather(1, labels).mean()
}

/// The error of `q_t` against `r_t + discount_t · max q_next`. A discount of 0 means "done".
///
/// For SARSA and Double DQN, pass only the chosen action's value as `q_next`.
///
/// # Shapes
/// - q_t: `[rows, actions]`
/// - q_next: `[rows, actions]` or `[rows, 1]`
/// - a_t, r_t, discount_t, output: `[rows, 1]`
pub fn q_learning(
    q_t: Tensor<2>,
    a_t: Tensor<2, Int>,
    r_t: Tensor<2>,
    discount_t: Tensor<2>,
    q_next: Tensor<2>,
) -> Tensor<2> {
    let target = r_t + discount_t * q_next.detach().max_dim(1);
    q_t.gather(1, a_t) - target
}

/// The mean of Huber's loss: half the square of an error up to 1, and a slope of 1 beyond.
pub fn huber(errors: Tensor<2>) -> Tensor<1> {
    let size = errors.abs();
    let quadratic = size.clone().clamp_max(1.0);
    (quadratic.clone().square() * 0.5 + size - quadratic).mean()
}

/// 1 where the inner square at `gaze` holds the pixel `target`, else 0: `[rows, 2]` to `[rows, 1]`.
pub fn hits(gaze: Tensor<2>, target: Tensor<2>, patch: usize, [width, height]: [usize; 2]) -> Tensor<2> {
    let halves = points(&[[width as f32 / 2.0, height as f32 / 2.0]], &target.device());
    let centres = ((gaze.detach().clamp(-1.0, 1.0) + 1.0) * halves + 0.5).floor();
    let middle = (patch - 1) as f32 / 2.0 - (patch / 2) as f32;
    let offset = target.floor() - centres - middle;
    offset.abs().max_dim(1).lower_elem(patch as f32 / 2.0).float()
}

/// `R_t = r_t + discount · R_{t+1}` within each episode. Rewards and returns are `[rows, 1]`.
pub fn returns(rewards: Tensor<2>, lengths: &[usize], discount: f32) -> Tensor<2> {
    if discount == 0.0 {
        return rewards;
    }
    // One product with a triangle of powers takes the place of a launch for each step.
    let (batch, steps, device) =
        (lengths.len(), lengths.iter().copied().max().unwrap_or(0), rewards.device());
    let power = |at: usize| (at / steps).checked_sub(at % steps).map_or(0.0, |n| discount.powi(n as i32));
    let powers = TensorData::new((0..steps * steps).map(power).collect(), [steps, steps]);
    let places = indices((0..batch).flat_map(|e| e * steps..e * steps + lengths[e]), &device);
    let padded = Tensor::zeros([batch * steps, 1], &device);
    let padded = padded.select_assign(0, places.clone(), rewards, burn::tensor::IndexingUpdateOp::Add);
    let summed = padded.reshape([batch, steps]).matmul(Tensor::from_data(powers, &device));
    summed.reshape([batch * steps, 1]).select(0, places)
}

/// The λ-return of each step, where episodes are equally long and rewarded only at their end.
///
/// # Shapes
/// - values, output: `[episodes, steps]`
/// - reward: `[episodes, 1]`
pub fn lambda_returns(values: Tensor<2>, reward: Tensor<2>, lambda: f32) -> Tensor<2> {
    let [episodes, steps] = values.dims();
    let errors = Tensor::cat(vec![values.clone().narrow(1, 1, steps - 1), reward], 1) - values.clone();
    values + returns(errors.reshape([-1, 1]), &vec![steps; episodes], lambda).reshape([episodes, steps])
}
