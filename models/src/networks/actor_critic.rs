//! A policy that sees whole observations, or a whole memory of the scene.

use burn::module::Param;
use burn::nn::Linear;
use burn::prelude::*;
use rand::Rng;

use super::contract::{Heads, Obs, Policy};
use super::feedforward::{FeedForward, FeedForwardConfig};
use crate::nn::init::{RELU_GAIN, linear, weight_count, zeros};
use crate::nn::{CellKind, RnnState};
use crate::ops;
use crate::rl::ActionDistribution;

/// The first actions are then all but equally likely.
const ACTION_GAIN: f32 = 0.01;

/// Gives weights the size of orthogonal ones (Saxe et al. 2014), so that a layer which widens a few inputs starts small.
fn orthogonal_gain(inputs: usize, outputs: usize) -> f32 {
    RELU_GAIN * (inputs as f32 / inputs.max(outputs) as f32).sqrt()
}

/// The sizes of an [`ActorCritic`].
#[derive(Clone, Debug, PartialEq)]
pub struct ActorCriticConfig {
    /// The actor, with an output for each action or each dimension.
    pub actor: FeedForwardConfig,
    /// Whether those are the means of continuous actions, and not logits.
    pub continuous: bool,
    /// Whether an LSTM as wide as the last hidden layer follows that layer.
    pub recurrent: bool,
    /// The places among which it chooses its next gaze, or 0 if it has no retina.
    pub places: usize,
}

impl ActorCriticConfig {
    /// A feed-forward policy over discrete actions.
    pub fn new(actor: FeedForwardConfig) -> Self {
        Self { actor, continuous: false, recurrent: false, places: 0 }
    }

    /// Draws the weights from `rng`.
    pub fn init(&self, rng: &mut impl Rng, device: &Device) -> ActorCritic {
        let actor = self.actor.init_with_gains(orthogonal_gain, ACTION_GAIN, rng, device);
        let size = actor.feature_size();
        // Apart, the two do not disturb each other (Andrychowicz et al. 2021). Only costly layers are shared.
        let shares_features = self.recurrent || !self.actor.convolutions.is_empty();
        let mut critic = FeedForwardConfig { outputs: 1, ..self.actor.clone() };
        if shares_features {
            critic = FeedForwardConfig {
                shape: [1, 1, size],
                convolutions: Vec::new(),
                hidden: Vec::new(),
                ..critic
            };
        }
        ActorCritic {
            actor,
            core: self.recurrent.then(|| linear(2 * size, CellKind::Lstm.gates() * size, 1.0, rng, device)),
            critic: critic.init_with_gains(orthogonal_gain, 1.0, rng, device),
            log_std: self.continuous.then(|| zeros(self.actor.outputs, device)),
            places: (self.places > 0).then(|| linear(size, self.places, ACTION_GAIN, rng, device)),
            shape: self.actor.shape,
            shares_features,
        }
    }
}

/// Convolutions, fully connected layers and perhaps an LSTM, with a head for actions and one for values.
#[derive(Module, Debug)]
pub struct ActorCritic {
    actor: FeedForward,
    core: Option<Linear>,
    /// A last layer on the actor's features, or a network of its own.
    critic: FeedForward,
    log_std: Option<Param<Tensor<1>>>,
    places: Option<Linear>,
    #[module(skip)]
    shape: [usize; 3],
    shares_features: bool,
}

impl ActorCritic {
    fn encode(&self, obs: &Obs) -> Tensor<2> {
        let [rows, _] = obs.values.dims();
        let [channels, height, width] = self.shape;
        self.actor.features(obs.values.clone().reshape([rows, channels, height, width]))
    }

    fn heads(&self, obs: Obs, features: Tensor<2>) -> Heads {
        Heads {
            action: ActionDistribution::new(self.actor.head(features.clone()), self.log_std.as_ref()),
            location: self.places.as_ref().map(|layer| ops::linear(layer, features.clone())),
            value: self.critic.forward_flat(if self.shares_features { features } else { obs.values }),
        }
    }
}

impl Policy for ActorCritic {
    fn hidden_size(&self) -> usize {
        if self.core.is_some() { self.actor.feature_size() } else { 0 }
    }

    fn multiply_adds_per_step(&self) -> usize {
        self.actor.multiply_adds() + weight_count(self.core.iter().chain(&self.places))
    }

    fn step(&self, obs: Obs, state: Option<RnnState>) -> (Heads, Option<RnnState>) {
        let features = self.encode(&obs);
        let Some((core, state)) = self.core.as_ref().zip(state) else {
            return (self.heads(obs, features), None);
        };
        let state = CellKind::Lstm.step(core, [features], state);
        (self.heads(obs, state.hidden.clone()), Some(state))
    }

    fn unroll(&self, obs: Obs, starts: Tensor<2>, state: Option<RnnState>) -> Heads {
        let mut features = self.encode(&obs);
        if let Some((core, state)) = self.core.as_ref().zip(state) {
            features = CellKind::Lstm.unroll(core, features, starts, state);
        }
        self.heads(obs, features)
    }
}
