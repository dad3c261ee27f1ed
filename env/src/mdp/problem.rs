//! A finite Markov decision process, and its solution.

use std::collections::BTreeMap;

/// The most states of a problem.
pub const MAX_STATES: usize = 1_000_000;

/// One way in which an action can turn out. States and actions count from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    /// The state before.
    pub from: usize,
    /// The action.
    pub action: usize,
    /// The state after.
    pub to: usize,
    /// Its chance, given the state and the action.
    pub probability: f64,
    /// What it earns.
    pub reward: f64,
}

/// A problem that is ill-formed, or has no solution.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unsolvable(pub(super) String);

/// A problem. A state without actions is terminal.
#[derive(Clone, Debug)]
pub struct Mdp {
    pub(super) gamma: f64,
    /// Episodes start in any of these.
    pub(super) starts: Vec<usize>,
    /// For each state and each of its actions, the edges.
    pub(super) states: Vec<Vec<Vec<Edge>>>,
    pub(super) columns: Option<usize>,
}

/// Values, a policy that is greedy for them, and how they came about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Solution {
    /// For each state.
    pub values: Vec<f64>,
    /// The action in each state that is not terminal.
    pub policy: Vec<Option<usize>>,
    /// The start's value after each iteration of planning, or the return of each episode of learning.
    pub curve: Vec<f64>,
}

impl Mdp {
    /// Checks a problem. Without `start`, episodes start in any state that is not terminal.
    pub fn new(gamma: f64, start: Option<usize>, edges: &[Edge]) -> Result<Self, Unsolvable> {
        let refuse = |cause: String| Err(Unsolvable(cause));
        if !(0.0..=1.0).contains(&gamma) {
            return refuse(format!("`gamma` must be from 0 to 1, but is {gamma}"));
        }
        let mut actions: BTreeMap<_, Vec<Edge>> = BTreeMap::new();
        for &edge @ Edge { from, action, to, probability, reward } in edges {
            let cause = match () {
                () if from.max(to) >= MAX_STATES => {
                    format!("the limit is {MAX_STATES} states, counted from 0")
                }
                () if !(0.0..=1.0).contains(&probability) => format!("{probability} is no probability"),
                () if !(-1e15..=1e15).contains(&reward) => format!("the reward {reward:e} is beyond ±1e15"),
                () => {
                    actions.entry((from, action)).or_default().push(edge);
                    continue;
                }
            };
            return refuse(format!("state {from}, action {action}, to state {to}: {cause}"));
        }
        let Some(last) = edges.iter().map(|edge| edge.from.max(edge.to)).max() else {
            return refuse("it has no transitions".to_owned());
        };
        let mut states = vec![Vec::new(); last + 1];
        for ((from, action), mut edges) in actions {
            let sum: f64 = edges.iter().map(|edge| edge.probability).sum();
            if (sum - 1.0).abs() > 1.01e-6 {
                let sum = (sum * 1e9).round() / 1e9;
                return refuse(format!(
                    "the probabilities of state {from}, action {action} sum to {sum}, not 1"
                ));
            }
            edges.retain(|edge| edge.probability > 0.0);
            edges.iter_mut().for_each(|edge| edge.probability /= sum);
            states[from].push(edges);
        }
        let starts = match start {
            Some(start) if start > last => {
                return refuse(format!("`start` is {start}, but the last state is {last}"));
            }
            Some(start) => vec![start],
            None => (0..=last).filter(|&state| !states[state].is_empty()).collect(),
        };
        Ok(Self { gamma, starts, states, columns: None })
    }

    /// The width of a grid, whose states count along its rows. Its actions are up, right, down and left.
    pub fn columns(&self) -> Option<usize> {
        self.columns
    }

    /// The states from the one start under `policy` and the likeliest outcomes, to the end or to a repeat.
    pub fn path(&self, policy: &[Option<usize>]) -> Option<Vec<usize>> {
        let [start] = self.starts[..] else { return None };
        let mut seen = vec![false; self.states.len()];
        let next = |&state: &usize| {
            let chosen = self.states[state].iter().find(|edges| Some(edges[0].action) == policy[state])?;
            let argmax = chosen.iter().max_by(|a, b| a.probability.total_cmp(&b.probability))?;
            (!std::mem::replace(&mut seen[state], true)).then_some(argmax.to)
        };
        Some(std::iter::successors(Some(start), next).collect())
    }

    /// Names the action at each state's index in `choices`.
    pub(super) fn policy(&self, choices: impl IntoIterator<Item = usize>) -> Vec<Option<usize>> {
        self.states.iter().zip(choices).map(|(actions, at)| Some(actions.get(at)?[0].action)).collect()
    }
}

/// The index of the first largest value, and that value. Both are 0 if there is none.
pub(super) fn best(values: impl IntoIterator<Item = f64>) -> (usize, f64) {
    values.into_iter().enumerate().reduce(|a, b| if b.1 > a.1 { b } else { a }).unwrap_or_default()
}
