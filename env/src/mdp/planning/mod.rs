//! Dynamic programming on a known model (Sutton and Barto 2018, chapter 4).

mod divergence;
mod elimination;
mod estimate;
mod evaluation;
mod extrapolation;
mod first_policy;
mod graph;
mod greedy;
mod improvement;
mod model;
mod sweeps;
mod table;
#[cfg(test)]
mod tests;
mod undiscounted;

use super::problem::{Edge, Mdp, Solution, Unsolvable};
use estimate::TIE_TOLERANCE;
use graph::Graph;
use sweeps::{CONVERGENCE_TOLERANCE, Progress};
use table::ValueTable;

/// Value iteration leaves the rest to policy iteration after this many backups for each state.
const MAX_SWEEPS: usize = 500;
/// The values that value iteration starts from need only be rough.
const STARTING_TOLERANCE: f64 = 1e-4;

impl Mdp {
    /// The values of the uniformly random policy, and the policy that is greedy for them.
    pub fn random_policy(&self) -> Result<Solution, Unsolvable> {
        let chain = self.with_actions_averaged();
        let mut table = ValueTable::new(&chain)?;
        table.evaluate_policy(CONVERGENCE_TOLERANCE)?;
        let policy = greedy::policy(&Graph::new(self), &table.estimates(), |_, _| false);
        Ok(Solution { policy, ..table.into_solution()? })
    }

    /// Value iteration (Bellman 1957): `V(s) ← max_a Σ p (r + γ V(s′))`, until it converges.
    ///
    /// It starts from the values of a policy, which lie below the optimal ones. From above, a loop
    /// would look better than it is for as many sweeps as the goal is steps away.
    ///
    /// Small changes do not prove small errors as `γ` nears 1. So policy iteration confirms the
    /// result, or completes it if the sweeps stall.
    pub fn value_iteration(&self) -> Result<Solution, Unsolvable> {
        divergence::refuse_rewarding_loops(self)?;
        let mut table = ValueTable::new(self)?;
        table.evaluate_policy(STARTING_TOLERANCE)?;

        let first_policy = table.policy.clone();
        let mut progress = Progress::new(CONVERGENCE_TOLERANCE);
        while progress.should_continue() && progress.backups < MAX_SWEEPS * self.num_states() {
            table.sweep(&mut progress, |table, state| table.optimality_backup(state, TIE_TOLERANCE))?;
            table.record_start_value();
        }
        // Rounding can make a loop of zero reward look better than leaving it.
        for state in table.trapped_states() {
            table.policy[state] = first_policy[state];
        }

        table.iterate_policy()?;
        table.into_solution()
    }

    /// Policy iteration (Howard 1960): evaluates a policy and makes it greedy, until no action is better.
    ///
    /// The first policy heads for a terminal state, so that its values are finite at `γ = 1`.
    pub fn policy_iteration(&self) -> Result<Solution, Unsolvable> {
        divergence::refuse_rewarding_loops(self)?;
        let mut table = ValueTable::new(self)?;
        table.iterate_policy()?;
        table.into_solution()
    }

    /// The Markov chain of the uniformly random policy, as an MDP with one action in each state.
    fn with_actions_averaged(&self) -> Self {
        let average = |actions: &Vec<Vec<Edge>>| {
            let share = |edge: &Edge| Edge { probability: edge.probability / actions.len() as f64, ..*edge };
            let outcomes: Vec<Edge> = actions.iter().flatten().map(share).collect();
            if outcomes.is_empty() { Vec::new() } else { vec![outcomes] }
        };
        self.with_transitions(self.transitions.iter().map(average).collect())
    }

    fn with_transitions(&self, transitions: Vec<Vec<Vec<Edge>>>) -> Self {
        Self { transitions, start_states: self.start_states.clone(), ..*self }
    }
}

impl ValueTable<'_> {
    /// The loop of policy iteration, from the table's present policy.
    fn iterate_policy(&mut self) -> Result<(), Unsolvable> {
        self.evaluate_policy(CONVERGENCE_TOLERANCE)?;
        for iteration in 1.. {
            let (old_policy, old_values) = (self.policy.clone(), self.values.clone());
            self.improve_policy(iteration)?;
            if self.policy == old_policy {
                self.values = old_values;
                break;
            }
            self.evaluate_policy(CONVERGENCE_TOLERANCE)?;
            // Rounding could otherwise swap equally good actions for ever.
            if !self.improves_on(&old_values) {
                break;
            }
        }
        Ok(())
    }
}
