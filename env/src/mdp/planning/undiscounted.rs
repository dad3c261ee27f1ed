//! What `γ = 1` adds: loops that earn nothing, and loops whose rewards have no finite sum.

use super::estimate::Estimate;
use super::graph::Graph;
use crate::mdp::problem::Unsolvable;

/// For each state, the index of an action that starts an endless run of zero rewards, if `γ = 1`.
pub(super) fn idle_actions(graph: &Graph) -> Vec<Option<usize>> {
    if graph.mdp.gamma < 1.0 {
        return vec![None; graph.mdp.num_states()];
    }
    let is_idle = graph.endless_actions(|outcomes| Estimate::expected_reward(outcomes).value == 0.0);
    is_idle.iter().map(|actions| actions.iter().position(|&is| is)).collect()
}

/// The states that can stop with a return of 0: the terminal ones, and those that can idle for ever.
pub(super) fn stopping_states(graph: &Graph) -> Vec<bool> {
    let idle_actions = idle_actions(graph).into_iter().enumerate();
    idle_actions.map(|(state, action)| action.is_some() || graph.mdp.is_terminal(state)).collect()
}

pub(super) fn diverges(state: usize) -> Unsolvable {
    Unsolvable(format!(
        "the value of state {state} does not settle: at `gamma` 1, a loop from there gains reward without end"
    ))
}

pub(super) fn never_ends(state: usize) -> Unsolvable {
    Unsolvable(format!(
        "the value of state {state} does not settle: at `gamma` 1, \
         it reaches no terminal state and its rewards never stop"
    ))
}
