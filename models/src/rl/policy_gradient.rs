//! Policy gradients.

use burn::prelude::*;

/// The log density of `sample` under a Gaussian at `mean`, less its constant: `[N, 2]` to `[N, 1]`.
///
/// Pass the sample as it was before clamping. No gradient reaches it, so `∂/∂μ = (l − μ) / σ²`.
pub fn gaussian_log_prob(sample: Tensor<2>, mean: Tensor<2>, std: f32) -> Tensor<2> {
    (sample.detach() - mean).square().sum_dim(1) * (-0.5 / (std * std))
}

/// REINFORCE with a learned baseline (Williams 1992), for each row. All arrays are `[N, 1]`.
///
/// The loss is `−pg_coef (R − b) log p + (R − b)²`.
pub fn reinforce(log_prob: Tensor<2>, returns: Tensor<2>, baseline: Tensor<2>, pg_coef: f32) -> Tensor<2> {
    let advantage = returns.detach() - baseline;
    let value_loss = advantage.clone().square();
    let pg_loss = advantage.detach() * -pg_coef * log_prob;
    value_loss + pg_loss
}

/// `min(1, π / μ)`: the weight of a sample that an older policy μ drew, as in Retrace (Munos et al. 2016).
pub fn truncated_importance(log_prob: Tensor<2>, behaviour_log_prob: Tensor<2>) -> Tensor<2> {
    (log_prob - behaviour_log_prob).detach().clamp_max(0.0).exp()
}
