//! The policy that planning starts from. It sets the order of the sweeps, and only speed depends on it.

use super::estimate::Estimate;
use super::graph::{Graph, Routes};
use crate::mdp::problem::{Mdp, argmax_and_max};

/// Routes to the most promising goal that each state can reach, among the states that `is_goal` admits.
pub(super) fn routes(graph: &Graph, is_goal: impl Fn(usize) -> bool) -> Routes {
    let mdp = graph.mdp;
    let mut entry_rewards = vec![f64::MIN; mdp.num_states()];
    for edge in mdp.transitions.iter().flatten().flatten().filter(|edge| edge.from != edge.to) {
        entry_rewards[edge.to] = edge.reward.max(entry_rewards[edge.to]);
    }
    // Absorbing states come first, by the reward for entering them. The rest go by their best reward.
    let promise = |state: usize| {
        let is_absorbing = mdp.transitions[state].iter().flatten().all(|edge| edge.to == state);
        let (_, best_reward) = most_rewarding_action(mdp, state);
        (is_absorbing, best_reward, if is_absorbing { entry_rewards[state] } else { 0.0 })
    };
    let promises: Vec<_> = (0..mdp.num_states()).map(promise).collect();

    let mut goals: Vec<usize> = (0..mdp.num_states()).filter(|&state| is_goal(state)).collect();
    goals.sort_by(|&a, &b| promises[b].partial_cmp(&promises[a]).expect("rewards are finite"));
    graph.direct_routes_to(goals.chunk_by(|&a, &b| promises[a] == promises[b]), |_, _| true)
}

/// The index of the action with the highest expected reward, and that reward.
pub(super) fn most_rewarding_action(mdp: &Mdp, state: usize) -> (usize, f64) {
    argmax_and_max(mdp.transitions[state].iter().map(|outcomes| Estimate::expected_reward(outcomes).value))
}
