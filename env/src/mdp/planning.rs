//! Dynamic programming, which knows the problem's probabilities.

use std::collections::VecDeque;

use super::problem::{Edge, Mdp, Solution, Unsolvable, best};

/// Values have settled once no sweep moves one by this share of the largest.
const SETTLED: f64 = 1e-13;
/// Actions tie when their values are within this share of the largest.
const TIE: f64 = 1e-10;
/// The sweeps, and the states and edges in all of them, after which a method gives up.
const PATIENCE: [usize; 2] = [5_000_000, 2_000_000_000];

/// Values in the making.
struct Plan<'a> {
    mdp: &'a Mdp,
    values: Vec<f64>,
    sweeps_left: usize,
}

impl<'a> Plan<'a> {
    fn new(mdp: &'a Mdp) -> Self {
        let size = mdp.states.len() + mdp.states.iter().flatten().map(Vec::len).sum::<usize>();
        Self { mdp, values: vec![0.0; mdp.states.len()], sweeps_left: PATIENCE[0].min(PATIENCE[1] / size) }
    }

    fn q(&self, edges: &[Edge]) -> f64 {
        edges
            .iter()
            .map(|edge| edge.probability * (edge.reward + self.mdp.gamma * self.values[edge.to]))
            .sum()
    }

    fn best(&self, state: usize) -> (usize, f64) {
        best(self.mdp.states[state].iter().map(|edges| self.q(edges)))
    }

    fn scale(&self) -> f64 {
        best(self.values.iter().map(|value| value.abs())).1
    }

    fn start_value(&self) -> f64 {
        self.mdp.starts.iter().map(|&state| self.values[state]).sum::<f64>() / self.mdp.starts.len() as f64
    }

    /// Replaces each value by its `backup` until they settle. Returns the start's value after each sweep.
    fn settle(&mut self, backup: impl Fn(&Self, usize) -> f64) -> Result<Vec<f64>, Unsolvable> {
        let mut curve = Vec::new();
        loop {
            let mut moved = (0, 0.0);
            for state in (0..self.values.len()).filter(|&state| !self.mdp.states[state].is_empty()) {
                let value = backup(self, state);
                let change = (value - std::mem::replace(&mut self.values[state], value)).abs();
                moved = if change > moved.1 { (state, change) } else { moved };
            }
            curve.push(self.start_value());
            if moved.1 <= SETTLED * self.scale() {
                return Ok(curve);
            }
            self.sweeps_left = self.sweeps_left.checked_sub(1).ok_or_else(|| {
                Unsolvable(format!(
                    "the value of state {} does not settle: at `gamma` {}, rewards may add up without end",
                    moved.0, self.mdp.gamma
                ))
            })?;
        }
    }

    /// A best action in each state. Of those that tie it takes one that leads to an end,
    /// since without a discount a loop can look as good as leaving it.
    fn greedy(&self) -> Vec<usize> {
        let (states, tie) = (&self.mdp.states, TIE * self.scale());
        let (mut choices, mut entrances) = (Vec::new(), vec![Vec::new(); states.len()]);
        for (from, actions) in states.iter().enumerate() {
            let top = self.best(from).1;
            let tied = || actions.iter().enumerate().filter(|(_, edges)| self.q(edges) >= top - tie);
            choices.push(tied().next().map_or(0, |(at, _)| at));
            tied().for_each(|(at, edges)| edges.iter().for_each(|edge| entrances[edge.to].push((from, at))));
        }
        let mut ends: Vec<bool> = states.iter().map(Vec::is_empty).collect();
        let mut queue: VecDeque<usize> = (0..states.len()).filter(|&state| ends[state]).collect();
        while let Some(state) = queue.pop_front() {
            for &(from, at) in &entrances[state] {
                if !std::mem::replace(&mut ends[from], true) {
                    choices[from] = at;
                    queue.push_back(from);
                }
            }
        }
        choices
    }

    fn solution(self, curve: Vec<f64>) -> Solution {
        Solution { policy: self.mdp.policy(self.greedy()), values: self.values, curve }
    }

    fn uniform(&self, state: usize) -> f64 {
        let actions = &self.mdp.states[state];
        actions.iter().map(|edges| self.q(edges)).sum::<f64>() / actions.len() as f64
    }
}

impl Mdp {
    /// The values of choosing uniformly at random.
    pub fn random_policy(&self) -> Result<Solution, Unsolvable> {
        let mut plan = Plan::new(self);
        let curve = plan.settle(Plan::uniform)?;
        Ok(plan.solution(curve))
    }

    /// `V(s) ← max_a Σ p (r + γ V(s′))`, until it settles.
    pub fn value_iteration(&self) -> Result<Solution, Unsolvable> {
        let mut plan = Plan::new(self);
        let curve = plan.settle(|plan, state| plan.best(state).1)?;
        Ok(plan.solution(curve))
    }

    /// Evaluates a policy and makes it greedy, until no action is better.
    ///
    /// The first policy is the random one, which reaches an end wherever any policy does.
    pub fn policy_iteration(&self) -> Result<Solution, Unsolvable> {
        let mut plan = Plan::new(self);
        plan.settle(Plan::uniform)?;
        let mut curve = vec![plan.start_value()];
        let improves = |plan: &Plan| {
            let margin = 2.0 * TIE * plan.scale();
            (0..self.states.len()).any(|state| plan.best(state).1 > plan.values[state] + margin)
        };
        while improves(&plan) {
            let choices = plan.greedy();
            plan.settle(|plan, state| plan.q(&self.states[state][choices[state]]))?;
            curve.push(plan.start_value());
        }
        Ok(plan.solution(curve))
    }
}
