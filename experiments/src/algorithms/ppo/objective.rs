//! The loss of the actor and the critic.

use burn::prelude::*;
use foveate_models::policy::Heads;
use foveate_models::rl::{boundary_penalty, clipped_surrogate, gaussian_log_prob};

use super::rollout::Rollout;
use crate::config::PpoLossConfig;

/// The log-probability under `heads` of what was drawn in each step: `[N, 1]`.
pub(super) fn log_prob(heads: &Heads, steps: &Rollout, config: &PpoLossConfig) -> Tensor<2> {
    let device = heads.value.device();
    let action_log_prob = heads.action.log_prob(steps.tensor(&steps.action_samples, &device));
    let Some(mean) = heads.location.clone().filter(|_| config.gaze_coef > 0.0) else {
        return action_log_prob;
    };
    let gaze_log_prob =
        gaussian_log_prob(steps.tensor(&steps.gaze_samples, &device), mean, steps.location_stds[0]);
    action_log_prob + gaze_log_prob * config.gaze_coef
}

pub(super) fn loss(heads: Heads, steps: &Rollout, config: &PpoLossConfig) -> Tensor<1> {
    let device = heads.value.device();
    let advantages = steps.tensor(&steps.advantages, &device);
    let log_prob = log_prob(&heads, steps, config);
    let pg_loss = match config.clip {
        Some(epsilon) => {
            clipped_surrogate(log_prob, steps.tensor(&steps.log_probs, &device), advantages, epsilon)
        }
        None => -log_prob * advantages,
    };
    let value_loss = (heads.value - steps.tensor(&steps.returns, &device)).square();
    let mut loss = (pg_loss + value_loss * config.value_coef).mean();
    if config.entropy_coef > 0.0 {
        loss = loss - heads.action.entropy() * config.entropy_coef;
    }
    if let Some(mean) = heads.location.filter(|_| config.bounds_gaze) {
        loss = loss + boundary_penalty(mean.unsqueeze(), 1.0);
    }
    loss
}
