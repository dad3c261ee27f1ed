//! The values and the policy that planning works on, and their Bellman backups.

use std::ops::Range;

use super::estimate::Estimate;
use super::graph::Graph;
use super::model::Model;
use super::{first_policy, greedy, undiscounted};
use crate::mdp::problem::{Mdp, Solution, Unsolvable};

/// A block holds this many layers of its own, and as many of the next block's.
const BLOCK_LAYERS: usize = 64;
/// Planning gives up after about this many multiplications.
pub(super) const MAX_WORK: u64 = 20_000_000_000;

/// An estimate of `V(s)` and an action index for each state, numbered as in the [`Model`].
pub(super) struct ValueTable<'a> {
    pub(crate) graph: Graph<'a>,
    pub model: Model,
    /// The ranges of states that are swept together.
    pub blocks: Vec<Range<usize>>,
    pub values: Vec<Estimate>,
    pub policy: Vec<usize>,
    /// Whether elimination has evaluated every policy so far with little work.
    pub(crate) elimination_is_cheap: bool,
    /// A state of the MDP whose value overflowed under the last policy.
    pub(crate) overflowed_state: Option<usize>,
    /// The start value after each iteration.
    pub curve: Vec<f64>,
    /// What has been spent of [`MAX_WORK`].
    pub work: u64,
}

impl<'a> ValueTable<'a> {
    /// Values of 0, and a policy that ends the episode from every state.
    pub fn new(mdp: &'a Mdp) -> Result<Self, Unsolvable> {
        let graph = Graph::new(mdp);
        let can_stop = undiscounted::stopping_states(&graph);
        let routes = first_policy::routes(&graph, |state| can_stop[state] || mdp.gamma < 1.0);
        if let Some(state) = routes.distances.iter().position(Option::is_none) {
            return Err(undiscounted::never_ends(state));
        }
        let first_action = |&state: &usize| match routes.actions[state] {
            Some(action) => action,
            None if can_stop[state] => mdp.transitions[state].len(),
            None => first_policy::most_rewarding_action(mdp, state).0,
        };
        let model = Model::new(mdp, routes.layers.concat(), &can_stop);
        Ok(Self {
            blocks: blocks(&routes.layers),
            values: vec![Estimate::default(); mdp.num_states()],
            policy: model.mdp_states.iter().map(first_action).collect(),
            elimination_is_cheap: true,
            overflowed_state: None,
            curve: Vec::new(),
            work: 0,
            graph,
            model,
        })
    }

    /// `Q(s, a) = Σ p (r + γ V(s′))`.
    fn q(&mut self, state: usize, action: usize) -> Estimate {
        let equation = self.model.equation(state, action);
        self.work += 1 + equation.successors.len() as u64;
        equation.q(&self.values)
    }

    /// `V(s) ← Q(s, π(s))`, where `chain` has only the actions of `π`.
    pub(crate) fn expectation_backup(&mut self, chain: &Model, state: usize) {
        let equation = chain.equation(state, 0);
        self.work += 1 + equation.successors.len() as u64;
        self.values[state] = equation.q(&self.values);
    }

    /// `V(s) ← max_a Q(s, a)`. The policy keeps its action unless another is better by `tolerance`.
    pub(crate) fn optimality_backup(&mut self, state: usize, tolerance: f64) {
        let present_action = self.policy[state];
        let mut best = self.q(state, present_action);
        for action in (0..self.model.num_actions(state)).filter(|&action| action != present_action) {
            let q = self.q(state, action);
            if q.exceeds(best, tolerance) {
                best = q;
                self.policy[state] = action;
            }
        }
        self.values[state] = best;
    }

    pub(crate) fn check_work(&self) -> Result<(), Unsolvable> {
        if self.work <= MAX_WORK {
            return Ok(());
        }
        Err(Unsolvable(format!(
            "planning reached its limit of work, {MAX_WORK} operations, before the values converged: \
             a lower `gamma` or fewer states would take less"
        )))
    }

    pub(crate) fn check_overflow(&self) -> Result<(), Unsolvable> {
        let Some(state) = self.overflowed_state else { return Ok(()) };
        Err(Unsolvable(format!(
            "the value of state {state} cannot be computed: under the policies tried, its episodes are \
             too long for 64-bit floats, so lower `gamma`"
        )))
    }

    /// Adds the mean value of the start states to the curve.
    pub(crate) fn record_start_value(&mut self) {
        let states = &self.graph.mdp.start_states;
        let total: f64 = states.iter().map(|&state| self.values[self.model.positions[state]].value).sum();
        self.curve.push(total / states.len() as f64);
    }

    /// The values, numbered as in the MDP.
    pub fn estimates(&self) -> Vec<Estimate> {
        self.model.positions.iter().map(|&position| self.values[position]).collect()
    }

    pub(crate) fn into_solution(self) -> Result<Solution, Unsolvable> {
        self.check_overflow()?;
        let estimates = self.estimates();
        let is_chosen = |state: usize, action: usize| self.policy[self.model.positions[state]] == action;
        Ok(Solution {
            values: estimates.iter().map(|estimate| estimate.value).collect(),
            policy: greedy::policy(&self.graph, &estimates, is_chosen),
            curve: self.curve,
        })
    }
}

/// Splits the states into overlapping blocks of consecutive layers.
///
/// Values spread outwards from the goals. So a block that converges before the next one starts
/// (the Schwarz alternating method) spares the distant states from being swept while they wait.
fn blocks(layers: &[Vec<usize>]) -> Vec<Range<usize>> {
    let mut bounds = vec![0];
    for group in layers.chunks(BLOCK_LAYERS) {
        bounds.push(bounds[bounds.len() - 1] + group.iter().map(Vec::len).sum::<usize>());
    }
    bounds.windows(bounds.len().min(3)).map(|window| window[0]..window[window.len() - 1]).collect()
}
