//! Policy gradients.

use burn::prelude::*;

use crate::ops::{Operand, RowTracer, Value};

/// Keeps a ratio of densities, and its gradient, finite.
const MAX_LOG_RATIO: f32 = 20.0;

/// The log density of `sample` under a Gaussian at `mean`, less its constant: `[N, 2]` to `[N, 1]`.
///
/// Pass the sample as it was before clamping. No gradient reaches it, so `∂/∂μ = (l − μ) / σ²`.
pub fn gaussian_log_prob(sample: Tensor<2>, mean: Tensor<2>, std: f32) -> Tensor<2> {
    let tracer = RowTracer::default();
    tracer.output(gaussian_log_density(tracer.vector(sample.without_autodiff()), tracer.vector(mean), std))
}

/// [`gaussian_log_prob`] of one row, in a program where `std` may be a value too.
pub fn gaussian_log_density<'a>(sample: Value<'a>, mean: Value<'a>, std: impl Operand<'a>) -> Value<'a> {
    let squares = (sample - mean).square().sum();
    squares * (-0.5 / std.beside(squares).square())
}

/// REINFORCE with a learned baseline (Williams 1992), for each row. All arrays are `[N, 1]`.
///
/// The loss is `−pg_coef (R − b) log p + (R − b)²`.
pub fn reinforce(log_prob: Tensor<2>, returns: Tensor<2>, baseline: Tensor<2>, pg_coef: f32) -> Tensor<2> {
    let tracer = RowTracer::default();
    let advantage = tracer.vector(returns.without_autodiff()) - tracer.vector(baseline);
    let value_loss = advantage.square();
    let pg_loss = advantage.detach() * -pg_coef * tracer.vector(log_prob);
    tracer.output(value_loss + pg_loss)
}

/// PPO's loss for each row (Schulman et al. 2017). All arrays are `[N, 1]`.
///
/// It is `−min(ρ A, clip(ρ, 1 ± ε) A)`, where `ρ` is the probability of an action now over that when it was drawn.
pub fn clipped_surrogate(
    log_prob: Tensor<2>,
    behaviour_log_prob: Tensor<2>,
    advantages: Tensor<2>,
    epsilon: f32,
) -> Tensor<2> {
    let tracer = RowTracer::default();
    let ratio = (tracer.vector(log_prob) - tracer.vector(behaviour_log_prob)).min(MAX_LOG_RATIO).exp();
    let advantage = tracer.vector(advantages);
    let clipped_gain = ratio.clamp(1.0 - epsilon, 1.0 + epsilon) * advantage;
    tracer.output(-(ratio * advantage).min(clipped_gain))
}

/// `min(1, π / μ)`: the weight of a sample that an older policy μ drew, as in Retrace (Munos et al. 2016).
pub fn truncated_importance(log_prob: Tensor<2>, behaviour_log_prob: Tensor<2>) -> Tensor<2> {
    (log_prob - behaviour_log_prob).detach().clamp_max(0.0).exp()
}
