//! Policy improvement, which keeps the policy proper: one that ends the episode from every state.

use std::collections::VecDeque;

use super::estimate::{Estimate, TIE_TOLERANCE};
use super::table::ValueTable;
use super::undiscounted;
use crate::mdp::problem::Unsolvable;

/// Each iteration may back up a state this many times more than the last, so slow progress speeds up.
const BACKUPS_PER_ITERATION: usize = 8;
/// The work of queueing a state or passing over it, in multiplications.
const QUEUE_WORK: u64 = 2;
/// A value that rises by less than this fraction of its scale may have risen by rounding.
const ROUNDING_TOLERANCE: f64 = 1e-12;
/// A value that rises by more than this fraction has not.
const DIVERGENCE_TOLERANCE: f64 = 1e-10;

impl ValueTable<'_> {
    /// Makes the policy greedy for its values.
    ///
    /// Improving a proper policy gives a proper one, unless some loop gains reward on average
    /// (Bertsekas and Tsitsiklis 1991). Wider tolerances tell such a loop from one that ties.
    pub(crate) fn improve_policy(&mut self, iteration: usize) -> Result<(), Unsolvable> {
        let (old_policy, old_values) = (self.policy.clone(), self.values.clone());
        let mut trapped_state = 0;
        for tolerance in [TIE_TOLERANCE, ROUNDING_TOLERANCE, DIVERGENCE_TOLERANCE] {
            self.make_greedy(tolerance, BACKUPS_PER_ITERATION * iteration);
            match self.trapped_states().iter().map(|&state| self.model.mdp_states[state]).min() {
                Some(state) => trapped_state = state,
                None => return Ok(()),
            }
            self.policy.clone_from(&old_policy);
            self.values.clone_from(&old_values);
        }
        self.check_overflow()?;
        Err(undiscounted::diverges(trapped_state))
    }

    /// Backs up every state, and again when a successor's value rises.
    ///
    /// So a better action spreads along a whole corridor at once, and not by one state an iteration.
    fn make_greedy(&mut self, tolerance: f64, max_backups: usize) {
        let num_states = self.model.num_states();
        let mut queue: VecDeque<usize> = (0..num_states).collect();
        let mut is_queued = vec![true; num_states];
        let mut backups = vec![0; num_states];
        while let Some(state) = queue.pop_front() {
            is_queued[state] = false;
            backups[state] += 1;
            let old_value = self.values[state];
            self.optimality_backup(state, tolerance);
            if !self.values[state].exceeds(old_value, tolerance) {
                continue;
            }
            for (predecessor, _) in self.graph.predecessors(self.model.mdp_states[state]) {
                let predecessor = self.model.positions[predecessor];
                self.work += QUEUE_WORK;
                if !is_queued[predecessor] && backups[predecessor] < max_backups {
                    is_queued[predecessor] = true;
                    queue.push_back(predecessor);
                }
            }
        }
    }

    /// Whether some value has risen by more than rounding.
    pub(crate) fn improves_on(&self, old_values: &[Estimate]) -> bool {
        self.values.iter().zip(old_values).any(|(new, &old)| new.exceeds(old, ROUNDING_TOLERANCE))
    }

    /// The states from which the policy never ends the episode. A discount leaves none.
    pub(crate) fn trapped_states(&self) -> Vec<usize> {
        let mdp = self.graph.mdp;
        if mdp.gamma < 1.0 {
            return Vec::new();
        }
        let chosen = |state: usize| self.policy[self.model.positions[state]];
        let stops = |&state: &usize| chosen(state) == mdp.transitions[state].len();
        let ends: Vec<usize> = (0..mdp.num_states()).filter(stops).collect();
        let routes = self.graph.routes_to([&ends[..]], |state, action| action == chosen(state));
        let trapped = (0..mdp.num_states()).filter(|&state| routes.distances[state].is_none());
        trapped.map(|state| self.model.positions[state]).collect()
    }
}
