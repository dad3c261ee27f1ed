//! The loss on a batch of transitions.

use burn::prelude::*;
use foveate_models::networks::FeedForward;
use foveate_models::nn::loss::huber;
use foveate_models::nn::state_dict::Parameters;
use foveate_models::ops::{Change, Tensors, mean};
use foveate_models::rl::td_error;

use super::config::{DqnConfig, Loss, TdTarget};

/// All that the loss depends on, beside the online network. A step's numbers are `[B, 1]`.
#[derive(Clone)]
pub(super) struct Transitions {
    /// A row for each observation before a step, and then for each after one.
    pub(super) observations: Tensor<2>,
    pub(super) a_t: Tensor<2>,
    pub(super) r_t: Tensor<2>,
    pub(super) discount_t: Tensor<2>,
    pub(super) a_next: Tensor<2>,
    /// Without one, the online network gives the targets.
    pub(super) target_network: Option<Parameters<FeedForward>>,
}

impl Transitions {
    /// `observe` turns the rows of the observations into the network's inputs.
    pub(super) fn loss(
        self,
        network: &FeedForward,
        config: &DqnConfig,
        observe: impl Fn(Tensor<2>) -> Tensor<4>,
    ) -> Tensor<1> {
        let Self { observations, a_t, r_t, discount_t, a_next, target_network } = self;
        let [batch, _] = a_t.dims();
        let observations = observe(observations);
        let [o_t, o_next] = [0, batch].map(|first| observations.clone().narrow(0, first, batch));
        let online = network.valid();

        let q_t = network.forward(o_t); // [B, actions]
        let q_next =
            target_network.as_ref().map_or(&online, |Parameters(target)| target).forward(o_next.clone());
        let q_next = match config.td_target {
            TdTarget::Sarsa => q_next.gather(1, a_next.int()),
            // Double DQN (van Hasselt et al. 2016).
            TdTarget::QLearning if config.double => q_next.gather(1, online.forward(o_next).argmax(1)),
            TdTarget::QLearning => q_next,
        };
        let errors = td_error(q_t, a_t.int(), r_t, discount_t, q_next);
        match config.loss {
            Loss::Huber => huber(errors),
            Loss::Squared => mean(errors.square()),
        }
    }
}

impl Tensors for Transitions {
    fn replace_each(&mut self, change: &mut Change) {
        self.observations.replace_each(change);
        [&mut self.a_t, &mut self.r_t, &mut self.discount_t, &mut self.a_next].replace_each(change);
        self.target_network.replace_each(change);
    }
}
