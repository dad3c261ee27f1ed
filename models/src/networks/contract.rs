//! What an on-policy learner asks of a network.

use burn::prelude::*;

use crate::nn::RnnState;
use crate::ops::{Change, Tensors, cat};
use crate::rl::ActionDistribution;

/// What a policy takes in, with a row for each step.
#[derive(Clone, Debug)]
pub struct Obs {
    /// Whole observations, or glimpses: `[N, inputs]`.
    pub values: Tensor<2>,
    /// Where each glimpse was taken: `[N, 2]`.
    pub gazes: Tensor<2>,
}

impl Obs {
    /// A policy without a retina ignores the `gazes`.
    pub fn new(values: Tensor<2>, gazes: Tensor<2>) -> Self {
        Self { values, gazes }
    }
}

/// What a policy puts out, with a row for each step.
#[derive(Clone, Debug)]
pub struct Heads {
    /// The distribution of its action.
    pub action: ActionDistribution,
    /// If it has a retina, the mean of the next gaze, `[N, 2]`, or the logit of each place, `[N, places]`.
    pub location: Option<Tensor<2>>,
    /// The expected return: `[N, 1]`.
    pub value: Tensor<2>,
}

impl Heads {
    /// Joins the heads of successive steps, so that the rows of each sequence are consecutive.
    ///
    /// # Panics
    /// If there is no step.
    pub fn by_sequence(steps: &[Self]) -> Self {
        let join = |head: fn(&Self) -> Option<Tensor<2>>| {
            let parts: Vec<Tensor<2>> = steps.iter().map(head).collect::<Option<_>>()?;
            let [batch, width] = parts[0].dims();
            Some(cat(parts, 1).reshape([batch * steps.len(), width]))
        };
        let rows = join(|step| Some(step.action.rows.clone())).expect("each step has an action");
        Self {
            action: ActionDistribution { rows, log_std: steps[0].action.log_std.clone() },
            location: join(|step| step.location.clone()),
            value: join(|step| Some(step.value.clone())).expect("each step has a value"),
        }
    }
}

impl Tensors for Heads {
    fn replace_each(&mut self, change: &mut Change) {
        [&mut self.action.rows, &mut self.value].replace_each(change);
        [&mut self.action.log_std, &mut self.location].replace_each(change);
    }
}

/// An actor and its critic. A policy has a state exactly if it is recurrent.
pub trait Policy: Module {
    /// The width of its hidden state, or 0 if it has none.
    fn hidden_size(&self) -> usize;

    /// The multiply-adds of one step of one episode, without the critic's.
    fn multiply_adds_per_step(&self) -> usize;

    /// One step of each of `N` episodes.
    fn step(&self, obs: Obs, state: Option<RnnState>) -> (Heads, Option<RnnState>);

    /// All steps of equally long sequences, whose rows are consecutive, each from its row of `state` on.
    ///
    /// The state goes back to 0 before each row where the `[N, 1]` `starts` are 1.
    fn unroll(&self, obs: Obs, starts: Tensor<2>, state: Option<RnnState>) -> Heads;
}
