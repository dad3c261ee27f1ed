//! Searches backwards along the transitions of an MDP.

use crate::mdp::problem::{Edge, Mdp};

/// An MDP, with the actions that can lead to each state.
pub(super) struct Graph<'a> {
    pub mdp: &'a Mdp,
    /// The predecessors of state `s` are at `offsets[s]..offsets[s + 1]`.
    offsets: Vec<usize>,
    predecessors: Vec<(u32, u32)>,
}

/// The states that can reach a goal, and how.
pub(super) struct Routes {
    /// The states by their distance from the goals. Each group of goals starts a new layer.
    pub layers: Vec<Vec<usize>>,
    /// The index of each state's layer, if it can reach a goal.
    pub distances: Vec<Option<usize>>,
    /// The index of an action that can lead to an earlier layer. A goal has none.
    pub actions: Vec<Option<usize>>,
}

impl<'a> Graph<'a> {
    pub fn new(mdp: &'a Mdp) -> Self {
        let mut offsets = vec![0; mdp.num_states() + 1];
        for edge in mdp.transitions.iter().flatten().flatten() {
            offsets[edge.to + 1] += 1;
        }
        for state in 0..mdp.num_states() {
            offsets[state + 1] += offsets[state];
        }
        let mut predecessors = vec![(0, 0); offsets[mdp.num_states()]];
        let mut next_slot = offsets.clone();
        for (state, actions) in mdp.transitions.iter().enumerate() {
            for (action, outcomes) in actions.iter().enumerate() {
                for edge in outcomes {
                    predecessors[next_slot[edge.to]] = (state as u32, action as u32);
                    next_slot[edge.to] += 1;
                }
            }
        }
        Self { mdp, offsets, predecessors }
    }

    /// The `(state, action index)` pairs that can lead to `state`.
    pub(crate) fn predecessors(&self, state: usize) -> impl Iterator<Item = (usize, usize)> {
        let pairs = &self.predecessors[self.offsets[state]..self.offsets[state + 1]];
        pairs.iter().map(|&(state, action)| (state as usize, action as usize))
    }

    /// A breadth-first search from each group of goals in turn, along the allowed `(state, action index)`.
    pub(crate) fn routes_to<'g>(
        &self,
        goal_groups: impl IntoIterator<Item = &'g [usize]>,
        is_allowed: impl Fn(usize, usize) -> bool,
    ) -> Routes {
        let mut layers = Vec::new();
        let mut distances = vec![None; self.mdp.num_states()];
        let mut actions = vec![None; self.mdp.num_states()];
        for goals in goal_groups {
            let mut layer: Vec<_> = goals.iter().copied().filter(|&goal| distances[goal].is_none()).collect();
            for &goal in &layer {
                distances[goal] = Some(layers.len());
            }
            while !layer.is_empty() {
                let mut next_layer = Vec::new();
                for (state, action) in layer.iter().flat_map(|&state| self.predecessors(state)) {
                    if distances[state].is_none() && is_allowed(state, action) {
                        distances[state] = Some(layers.len() + 1);
                        actions[state] = Some(action);
                        next_layer.push(state);
                    }
                }
                layers.push(std::mem::replace(&mut layer, next_layer));
            }
        }
        Routes { layers, distances, actions }
    }

    /// As [`Self::routes_to`], by the actions that come closest on average.
    ///
    /// An action that only slips towards the goal would take exponentially long to arrive.
    pub(crate) fn direct_routes_to<'g>(
        &self,
        goal_groups: impl IntoIterator<Item = &'g [usize]>,
        is_allowed: impl Fn(usize, usize) -> bool,
    ) -> Routes {
        let mut routes = self.routes_to(goal_groups, &is_allowed);
        let distance = |state: usize| routes.distances[state].unwrap_or(routes.layers.len());
        let mean_distance = |outcomes: &[Edge]| -> f64 {
            outcomes.iter().map(|edge| edge.probability * distance(edge.to) as f64).sum()
        };
        for (state, actions) in self.mdp.transitions.iter().enumerate() {
            let Some(best) = &mut routes.actions[state] else { continue };
            let mut least_distance = mean_distance(&actions[*best]);
            for (action, outcomes) in actions.iter().enumerate() {
                let can_approach = outcomes.iter().any(|edge| distance(edge.to) < distance(state));
                if can_approach && mean_distance(outcomes) < least_distance && is_allowed(state, action) {
                    (*best, least_distance) = (action, mean_distance(outcomes));
                }
            }
        }
        routes
    }

    /// Which actions, as `[state][action index]`, can be followed for ever by allowed actions alone.
    pub(crate) fn endless_actions(&self, is_allowed: impl Fn(&[Edge]) -> bool) -> Vec<Vec<bool>> {
        let allowed = |actions: &Vec<Vec<Edge>>| actions.iter().map(|edges| is_allowed(edges)).collect();
        let mut is_endless: Vec<Vec<bool>> = self.mdp.transitions.iter().map(allowed).collect();
        let mut counts: Vec<_> = is_endless.iter().map(|row| row.iter().filter(|&&is| is).count()).collect();
        let mut dead_ends: Vec<_> = (0..counts.len()).filter(|&state| counts[state] == 0).collect();
        while let Some(dead_end) = dead_ends.pop() {
            for (state, action) in self.predecessors(dead_end) {
                if std::mem::take(&mut is_endless[state][action]) {
                    counts[state] -= 1;
                    if counts[state] == 0 {
                        dead_ends.push(state);
                    }
                }
            }
        }
        is_endless
    }
}
