//! Steps of a rollout as tensors: all that a loss depends on, beside the weights.

use burn::prelude::*;
use foveate_models::networks::{Heads, Obs, Policy};
use foveate_models::ops::{Change, Tensors, upload_rows};

use super::actor::{rnn_state, upload_states};
use super::rollout::{Draws, Rollout};

/// The fields of a [`Rollout`], each with a row for each step.
#[derive(Clone)]
pub(super) struct Minibatch {
    pub(super) starts: Tensor<2>,
    pub(super) inputs: Tensor<2>,
    pub(super) gazes: Tensor<2>,
    pub(super) location_stds: Tensor<2>,
    pub(super) returns: Tensor<2>,
    pub(super) action: Draws<Tensor<2>>,
    /// A policy without a retina has none.
    pub(super) next_gaze: Option<Draws<Tensor<2>>>,
    /// A row for each sequence, if the policy is recurrent.
    pub(super) states: Option<Tensor<2>>,
}

impl Minibatch {
    /// The `steps` form so many `sequences`.
    pub(super) fn upload(steps: Rollout, sequences: usize, device: &Device) -> Self {
        let Rollout { starts, inputs, gazes, action, next_gaze, location_stds, returns, states } = steps;
        let rows = starts.len();
        let upload = |field| upload_rows(field, rows, device);
        let upload_draws = |Draws { samples, log_probs, advantages }| {
            let [samples, log_probs, advantages] = [samples, log_probs, advantages].map(upload);
            Draws { samples, log_probs, advantages }
        };
        Self {
            starts: upload(starts),
            inputs: upload(inputs),
            gazes: upload(gazes),
            location_stds: upload(location_stds),
            returns: upload(returns),
            action: upload_draws(action),
            next_gaze: (!next_gaze.log_probs.is_empty()).then(|| upload_draws(next_gaze)),
            states: upload_states(states, sequences, device),
        }
    }

    /// What `policy` makes of the steps now.
    pub(super) fn unroll(&self, policy: &impl Policy) -> Heads {
        let obs = Obs::new(self.inputs.clone(), self.gazes.clone());
        policy.unroll(obs, self.starts.clone(), rnn_state(self.states.clone()))
    }
}

impl Tensors for Minibatch {
    fn replace_each(&mut self, change: &mut Change) {
        let Self { starts, inputs, gazes, location_stds, returns, action, next_gaze, states } = self;
        [starts, inputs, gazes, location_stds, returns].replace_each(change);
        for Draws { samples, log_probs, advantages } in std::iter::once(action).chain(next_gaze) {
            [samples, log_probs, advantages].replace_each(change);
        }
        states.replace_each(change);
    }
}
