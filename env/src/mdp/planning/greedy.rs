//! The greedy policy of a solution, and how it breaks ties.

use super::estimate::{Estimate, TIE_TOLERANCE};
use super::graph::Graph;
use super::undiscounted;
use crate::mdp::problem::{Edge, argmax_and_max};

/// A greedy action in each state. Those that planning has chosen count as greedy, however values round.
///
/// At `γ = 1`, a loop can tie with leaving it. So ties go to an action that leads to a terminal state,
/// or failing that to a state where idling for ever is best, or failing that to the first.
pub(super) fn policy(
    graph: &Graph,
    values: &[Estimate],
    is_chosen: impl Fn(usize, usize) -> bool,
) -> Vec<Option<usize>> {
    let mdp = graph.mdp;
    let q = |outcomes: &Vec<Edge>| {
        let next_value: Estimate = outcomes.iter().map(|edge| values[edge.to] * edge.probability).sum();
        Estimate::expected_reward(outcomes) + next_value * mdp.gamma
    };
    let greedy_flags = |actions: &Vec<Vec<Edge>>| -> Vec<bool> {
        let q_values: Vec<Estimate> = actions.iter().map(q).collect();
        let (best, _) = argmax_and_max(q_values.iter().map(|q| q.value));
        q_values.iter().map(|&q| !q_values[best].exceeds(q, TIE_TOLERANCE)).collect()
    };
    let flags: Vec<Vec<bool>> = mdp.transitions.iter().map(greedy_flags).collect();
    let is_greedy = |state: usize, action: usize| flags[state][action] || is_chosen(state, action);

    let states = 0..mdp.num_states();
    let mut idle_actions = undiscounted::idle_actions(graph);
    for (state, idle_action) in idle_actions.iter_mut().enumerate() {
        let idling_is_best = !values[state].exceeds(Estimate::default(), TIE_TOLERANCE);
        *idle_action = idle_action.filter(|&action| idling_is_best && is_greedy(state, action));
    }
    let terminal: Vec<usize> = states.clone().filter(|&state| mdp.is_terminal(state)).collect();
    let idle: Vec<usize> = states.clone().filter(|&state| idle_actions[state].is_some()).collect();
    let routes = graph.direct_routes_to([&terminal[..], &idle[..]], is_greedy);

    let action = |state: usize| {
        let first_greedy = flags[state].iter().position(|&is| is);
        routes.actions[state].or(idle_actions[state]).or(first_greedy).unwrap_or(0)
    };
    mdp.policy(states.map(action).collect())
}
