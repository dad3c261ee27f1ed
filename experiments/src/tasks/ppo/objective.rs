//! The loss of the actor and the critic.

use burn::prelude::*;
use foveate_models::networks::Heads;
use foveate_models::ops::RowTracer;
use foveate_models::rl::{boundary_penalty, clipped_surrogate, gaussian_log_density};

use super::config::LossConfig;
use super::minibatch::Minibatch;
use super::rollout::Draws;

/// The log density of each step's next gaze, less its constant. `samples` and `means` are `[N, 2]`, and `stds` `[N, 1]`.
pub(super) fn gaze_log_prob(samples: Tensor<2>, means: Tensor<2>, stds: Tensor<2>) -> Tensor<2> {
    let tracer = RowTracer::default();
    let [sample, mean, std] = [samples, means, stds].map(|rows| tracer.vector(rows));
    tracer.output(gaussian_log_density(sample, mean, std))
}

/// The action and the gaze each have a ratio of their own, so that neither is clipped for the other's change.
pub(super) fn loss(heads: Heads, steps: Minibatch, config: &LossConfig) -> Tensor<1> {
    let tracer = RowTracer::default();
    let pg_loss = |log_prob: Tensor<2>, draws: Draws<Tensor<2>>| match config.clip {
        Some(epsilon) => {
            tracer.vector(clipped_surrogate(log_prob, draws.log_probs, draws.advantages, epsilon))
        }
        None => -tracer.vector(log_prob) * tracer.vector(draws.advantages),
    };
    let action_log_prob = heads.action.log_prob(steps.action.samples.clone());
    let value_loss = (tracer.vector(heads.value) - tracer.vector(steps.returns)).square();
    let mut losses = pg_loss(action_log_prob, steps.action) + value_loss * config.value_coef;
    if let Some((means, draws)) =
        heads.location.clone().zip(steps.next_gaze).filter(|_| config.gaze_coef > 0.0)
    {
        let log_prob = gaze_log_prob(draws.samples.clone(), means, steps.location_stds);
        losses = losses + pg_loss(log_prob, draws) * config.gaze_coef;
    }
    if config.entropy_coef > 0.0 {
        losses = losses - tracer.vector(heads.action.entropy()) * config.entropy_coef;
    }
    let mut loss = tracer.mean(losses);
    if let Some(mean) = heads.location.filter(|_| config.bounds_gaze) {
        loss = loss + boundary_penalty(mean.unsqueeze(), 1.0);
    }
    loss
}
