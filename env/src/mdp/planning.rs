//! Dynamic programming on a known model (Sutton and Barto 2018, chapter 4).

use std::collections::VecDeque;

use super::problem::{Edge, Mdp, Solution, Unsolvable, max_or_zero};

/// Values have converged once a sweep changes none by more than this fraction of the largest.
const CONVERGENCE_TOLERANCE: f64 = 1e-13;
/// Actions tie when their values are within this fraction of the largest state value.
const TIE_TOLERANCE: f64 = 1e-10;
/// A method gives up after this many sweeps.
const MAX_SWEEPS: usize = 5_000_000;
/// It also gives up after visiting this many states and edges, over all sweeps.
const MAX_WORK: usize = 2_000_000_000;

impl Mdp {
    /// The values of the uniformly random policy, by iterative policy evaluation.
    pub fn random_policy(&self) -> Result<Solution, Unsolvable> {
        let mut table = ValueTable::new(self);
        let curve = table.sweep_to_convergence(ValueTable::mean_q)?;
        Ok(table.into_solution(curve))
    }

    /// Value iteration (Bellman 1957): `V(s) ← max_a Σ p (r + γ V(s′))`, until it converges.
    pub fn value_iteration(&self) -> Result<Solution, Unsolvable> {
        let mut table = ValueTable::new(self);
        let curve = table.sweep_to_convergence(ValueTable::max_q)?;
        Ok(table.into_solution(curve))
    }

    /// Policy iteration (Howard 1960): evaluates a policy and makes it greedy, until no action is better.
    ///
    /// The first policy is the random one, which reaches a terminal state wherever any policy does.
    pub fn policy_iteration(&self) -> Result<Solution, Unsolvable> {
        let mut table = ValueTable::new(self);
        table.sweep_to_convergence(ValueTable::mean_q)?;
        let mut curve = vec![table.start_value()];
        while table.can_improve() {
            let policy = table.greedy_actions();
            table.sweep_to_convergence(|table, state| table.q(&self.transitions[state][policy[state]]))?;
            curve.push(table.start_value());
        }
        Ok(table.into_solution(curve))
    }
}

/// An estimate of `V(s)` for each state.
struct ValueTable<'a> {
    mdp: &'a Mdp,
    values: Vec<f64>,
    sweeps_left: usize,
}

impl<'a> ValueTable<'a> {
    fn new(mdp: &'a Mdp) -> Self {
        let num_edges: usize = mdp.transitions.iter().flatten().map(Vec::len).sum();
        let work_per_sweep = mdp.num_states() + num_edges;
        let sweeps_left = MAX_SWEEPS.min(MAX_WORK / work_per_sweep);
        Self { mdp, values: vec![0.0; mdp.num_states()], sweeps_left }
    }

    /// `Σ p (r + γ V(s′))` over the outcomes of one action.
    fn q(&self, outcomes: &[Edge]) -> f64 {
        let target = |edge: &Edge| edge.reward + self.mdp.gamma * self.values[edge.to];
        outcomes.iter().map(|edge| edge.probability * target(edge)).sum()
    }

    /// `Q(state, ·)`, by action index.
    fn q_values(&self, state: usize) -> impl Iterator<Item = f64> {
        self.mdp.transitions[state].iter().map(|outcomes| self.q(outcomes))
    }

    /// The Bellman optimality backup.
    fn max_q(&self, state: usize) -> f64 {
        max_or_zero(self.q_values(state))
    }

    /// The Bellman expectation backup of the uniformly random policy.
    fn mean_q(&self, state: usize) -> f64 {
        self.q_values(state).sum::<f64>() / self.mdp.transitions[state].len() as f64
    }

    fn max_abs_value(&self) -> f64 {
        max_or_zero(self.values.iter().map(|value| value.abs()))
    }

    /// The mean value of the start states.
    fn start_value(&self) -> f64 {
        let states = &self.mdp.start_states;
        states.iter().map(|&state| self.values[state]).sum::<f64>() / states.len() as f64
    }

    /// Applies `backup` to each state in place, until convergence. Returns the start value after each sweep.
    fn sweep_to_convergence(&mut self, backup: impl Fn(&Self, usize) -> f64) -> Result<Vec<f64>, Unsolvable> {
        let mdp = self.mdp;
        let mut curve = Vec::new();
        loop {
            let mut max_change = 0.0;
            let mut worst_state = 0;
            for state in (0..mdp.num_states()).filter(|&state| !mdp.is_terminal(state)) {
                let value = backup(self, state);
                let change = (value - self.values[state]).abs();
                self.values[state] = value;
                if change > max_change {
                    max_change = change;
                    worst_state = state;
                }
            }
            curve.push(self.start_value());
            if max_change <= CONVERGENCE_TOLERANCE * self.max_abs_value() {
                return Ok(curve);
            }
            if self.sweeps_left == 0 {
                return Err(Unsolvable(format!(
                    "the value of state {worst_state} does not settle: \
                     at `gamma` {}, rewards may add up without end",
                    mdp.gamma
                )));
            }
            self.sweeps_left -= 1;
        }
    }

    /// Whether some action beats its state's value by more than a tie.
    fn can_improve(&self) -> bool {
        let margin = 2.0 * TIE_TOLERANCE * self.max_abs_value();
        (0..self.mdp.num_states()).any(|state| self.max_q(state) > self.values[state] + margin)
    }

    /// The index of a greedy action in each state.
    ///
    /// Ties go to an action that leads to a terminal state: at `γ = 1`, a loop can tie with leaving it.
    fn greedy_actions(&self) -> Vec<usize> {
        let mdp = self.mdp;
        let tolerance = TIE_TOLERANCE * self.max_abs_value();
        let mut actions = Vec::new();
        // For each state, the greedy `(state, action index)` pairs that can lead to it.
        let mut predecessors = vec![Vec::new(); mdp.num_states()];
        for state in 0..mdp.num_states() {
            let threshold = self.max_q(state) - tolerance;
            actions.push(self.q_values(state).position(|q| q >= threshold).unwrap_or(0));
            for (action, outcomes) in mdp.transitions[state].iter().enumerate() {
                if self.q(outcomes) >= threshold {
                    for edge in outcomes {
                        predecessors[edge.to].push((state, action));
                    }
                }
            }
        }

        // A breadth-first search backwards from the terminal states.
        let mut reaches_terminal: Vec<bool> =
            (0..mdp.num_states()).map(|state| mdp.is_terminal(state)).collect();
        let mut queue: VecDeque<usize> =
            (0..mdp.num_states()).filter(|&state| mdp.is_terminal(state)).collect();
        while let Some(next_state) = queue.pop_front() {
            for &(state, action) in &predecessors[next_state] {
                if !reaches_terminal[state] {
                    reaches_terminal[state] = true;
                    actions[state] = action;
                    queue.push_back(state);
                }
            }
        }
        actions
    }

    fn into_solution(self, curve: Vec<f64>) -> Solution {
        let policy = self.mdp.policy(self.greedy_actions());
        Solution { values: self.values, policy, curve }
    }
}
