//! [`Ram`] as the player of a game: it chooses an action and a gaze at each step.

use burn::prelude::*;

use super::contract::{Heads, Obs, Policy};
use super::ram::{Ram, RamConfig};
use crate::nn::RnnState;
use crate::nn::init::weight_count;
use crate::rl::ActionDistribution;

impl Ram {
    fn encode(&self, Obs { values, gazes }: Obs) -> Tensor<2> {
        self.glimpse.forward(values, gazes)
    }

    fn heads(&self, hidden: Tensor<2>, gazes: Tensor<2>) -> Heads {
        Heads {
            action: ActionDistribution::new(self.logits(hidden.clone()), self.log_std.as_ref()),
            location: Some(self.next_mean(hidden.clone(), gazes)),
            value: self.value(hidden),
        }
    }
}

/// # Panics
/// Without a state, or without an action head.
impl Policy for Ram {
    fn hidden_size(&self) -> usize {
        self.config().hidden_units
    }

    fn multiply_adds_per_step(&self) -> usize {
        let layers = [&self.glimpse.patch, &self.glimpse.gaze, &self.glimpse.mix, &self.core, &self.location];
        weight_count(layers.into_iter().chain(&self.action))
    }

    fn step(&self, obs: Obs, state: Option<RnnState>) -> (Heads, Option<RnnState>) {
        let RamConfig { core, .. } = *self.config();
        let state = core.step(&self.core, [self.encode(obs.clone())], state.expect("it is recurrent"));
        (self.heads(state.hidden.clone(), obs.gazes), Some(state))
    }

    fn unroll(&self, obs: Obs, starts: Tensor<2>, state: Option<RnnState>) -> Heads {
        let RamConfig { core, .. } = *self.config();
        let hidden =
            core.unroll(&self.core, self.encode(obs.clone()), starts, state.expect("it is recurrent"));
        self.heads(hidden, obs.gazes)
    }
}
