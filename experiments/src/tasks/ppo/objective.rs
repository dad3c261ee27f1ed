//! The loss of the actor and the critic.

use burn::prelude::*;
use foveate_models::networks::Heads;
use foveate_models::ops::RowTracer;
use foveate_models::rl::{ActionDistribution, boundary_penalty, clipped_surrogate, gaussian_log_density};

use super::config::{LossConfig, PpoConfig};
use super::gaze_config::GazeConfig;
use super::minibatch::Minibatch;
use super::rollout::Draws;

/// The log-probability of each step's next gaze. A Gaussian's lacks its constant, and has the `[N, 1]` `stds`.
pub(super) fn gaze_log_prob(
    samples: Tensor<2>,
    location: Tensor<2>,
    stds: Tensor<2>,
    gaze: &GazeConfig,
) -> Tensor<2> {
    if gaze.is_place {
        return ActionDistribution::new(location, None).log_prob(samples);
    }
    let tracer = RowTracer::default();
    let [sample, mean, std] = [samples, location, stds].map(|rows| tracer.vector(rows));
    tracer.output(gaussian_log_density(sample, mean, std))
}

/// The action and the gaze each have a ratio of their own, so that neither is clipped for the other's change.
pub(super) fn loss(heads: Heads, steps: Minibatch, config: &PpoConfig) -> Tensor<1> {
    let (LossConfig { clip, value_coef, entropy_coef, bounds_coef }, gaze) = (config.loss, &config.gaze);
    let tracer = RowTracer::default();
    let pg_loss = |log_prob: Tensor<2>, draws: Draws<Tensor<2>>| match clip {
        Some(epsilon) => {
            tracer.vector(clipped_surrogate(log_prob, draws.log_probs, draws.advantages, epsilon))
        }
        None => -tracer.vector(log_prob) * tracer.vector(draws.advantages),
    };
    let action_log_prob = heads.action.log_prob(steps.action.samples.clone());
    let value_loss = (tracer.vector(heads.value) - tracer.vector(steps.returns)).square();
    let mut losses = pg_loss(action_log_prob, steps.action) + value_loss * value_coef;
    if let Some((location, draws)) = heads.location.clone().zip(steps.next_gaze).filter(|_| gaze.coef > 0.0) {
        let log_prob = gaze_log_prob(draws.samples.clone(), location.clone(), steps.location_stds, gaze);
        losses = losses + pg_loss(log_prob, draws) * gaze.coef;
        if gaze.is_place {
            let entropy = ActionDistribution::new(location, None).entropy();
            losses = losses - tracer.vector(entropy) * (entropy_coef * gaze.coef);
        }
    }
    if entropy_coef > 0.0 {
        losses = losses - tracer.vector(heads.action.entropy()) * entropy_coef;
    }
    let mut loss = tracer.mean(losses);
    if let Some(means) = heads.action.means().filter(|_| bounds_coef > 0.0) {
        loss = loss + boundary_penalty(means.unsqueeze(), 1.0) * bounds_coef;
    }
    if let Some(mean) = heads.location.filter(|_| gaze.is_bounded) {
        loss = loss + boundary_penalty(mean.unsqueeze(), 1.0);
    }
    loss
}
