//! Finds the loops that gain reward without end, before any value runs away.

use super::estimate::Estimate;
use super::graph::Graph;
use super::table::ValueTable;
use super::undiscounted::diverges;
use crate::mdp::problem::{Edge, Mdp, Unsolvable};

/// Fails if `γ = 1` and some loop gains reward on average.
///
/// It plans with the actions that can go on for ever, and the choice to stop anywhere. That leaves
/// out the rewards for ending an episode, which could be large enough to hide a loop's gain.
pub(super) fn refuse_rewarding_loops(mdp: &Mdp) -> Result<(), Unsolvable> {
    let is_rewarding = |outcomes: &Vec<Edge>| Estimate::expected_reward(outcomes).value > 0.0;
    if mdp.gamma < 1.0 || !mdp.transitions.iter().flatten().any(is_rewarding) {
        return Ok(());
    }
    let is_endless = Graph::new(mdp).endless_actions(|_| true);
    let endless_actions = |state: usize| {
        let actions = mdp.transitions[state].iter().zip(&is_endless[state]);
        actions.filter_map(|(outcomes, &is_endless)| is_endless.then_some(outcomes))
    };
    if !(0..mdp.num_states()).flat_map(endless_actions).any(is_rewarding) {
        return Ok(());
    }

    let mut transitions = Vec::new();
    for state in 0..mdp.num_states() {
        let is_self_loop = |outcomes: &&Vec<Edge>| outcomes.iter().all(|edge| edge.to == state);
        if endless_actions(state).filter(is_self_loop).any(is_rewarding) {
            return Err(diverges(state));
        }
        let idle = vec![Edge { from: state, action: 0, to: state, probability: 1.0, reward: 0.0 }];
        transitions.push(endless_actions(state).cloned().chain([idle]).collect());
    }
    ValueTable::new(&mdp.with_transitions(transitions))?.iterate_policy()
}
