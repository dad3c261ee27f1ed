//! A finite Markov decision process, and its solution.
//!
//! A state's actions may have any numbers. Tables are indexed by *action index*: the position of
//! an action among those of its state.

/// The largest number of states in an [`Mdp`].
pub const MAX_STATES: usize = 1_000_000;
const MAX_REWARD: f64 = 1e15;
/// How far the probabilities of an action may sum from 1. It admits 3 × 0.333333.
const PROBABILITY_TOLERANCE: f64 = 1.01e-6;

/// One transition `(s, a, s′)`, with its probability and reward. States and actions count from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    /// The state `s`.
    pub from: usize,
    /// The action `a`.
    pub action: usize,
    /// The next state `s′`.
    pub to: usize,
    /// `p(s′ | s, a)`.
    pub probability: f64,
    /// `r(s, a, s′)`.
    pub reward: f64,
}

/// An MDP that is ill-formed, has values that are not finite, or takes too much work to solve.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unsolvable(pub(super) String);

/// A finite Markov decision process. A state without actions is terminal.
#[derive(Clone, Debug)]
pub struct Mdp {
    pub(super) gamma: f64,
    /// Episodes start in one of these, uniformly at random.
    pub(super) start_states: Vec<usize>,
    /// The possible outcomes, as `[state][action index]`.
    pub(super) transitions: Vec<Vec<Vec<Edge>>>,
    pub(super) columns: Option<usize>,
}

/// State values, a policy that is greedy for them, and the learning curve.
#[derive(Clone, Debug)]
pub struct Solution {
    /// `V(s)` for each state.
    pub values: Vec<f64>,
    /// The action in each state, or `None` in a terminal one.
    pub policy: Vec<Option<usize>>,
    /// The start value after each iteration of planning, or the return of each episode of learning.
    pub curve: Vec<f64>,
}

impl Mdp {
    /// Validates an MDP. Without `start`, episodes start in any state that is not terminal.
    pub fn new(gamma: f64, start: Option<usize>, edges: &[Edge]) -> Result<Self, Unsolvable> {
        if !(0.0..=1.0).contains(&gamma) {
            return Err(Unsolvable(format!("`gamma` must be from 0 to 1, but is {gamma}")));
        }
        edges.iter().copied().try_for_each(validate_edge)?;
        let Some(last_state) = edges.iter().map(|edge| edge.from.max(edge.to)).max() else {
            return Err(Unsolvable("it has no transitions".to_owned()));
        };
        let mut by_state = vec![Vec::new(); last_state + 1];
        for &edge in edges {
            by_state[edge.from].push(edge);
        }
        let transitions = by_state.into_iter().map(group_by_action).collect::<Result<Vec<_>, _>>()?;
        let start_states = match start {
            Some(start) if start > last_state => {
                return Err(Unsolvable(format!("`start` is {start}, but the last state is {last_state}")));
            }
            Some(start) => vec![start],
            None => (0..=last_state).filter(|&state| !transitions[state].is_empty()).collect(),
        };
        Ok(Self { gamma, start_states, transitions, columns: None })
    }

    /// The width of a grid world, whose states count row by row. Its actions are up, right, down and left.
    pub fn columns(&self) -> Option<usize> {
        self.columns
    }

    /// The states that `policy` visits if each action has its most probable outcome.
    ///
    /// The path ends with a terminal or a repeated state. `None` if there are several start states.
    pub fn path(&self, policy: &[Option<usize>]) -> Option<Vec<usize>> {
        let [mut state] = self.start_states[..] else { return None };
        let mut visited = vec![false; self.num_states()];
        let mut path = vec![state];
        while !visited[state] {
            visited[state] = true;
            let Some(next_state) = self.most_probable_successor(state, policy) else { break };
            state = next_state;
            path.push(state);
        }
        Some(path)
    }

    fn most_probable_successor(&self, state: usize, policy: &[Option<usize>]) -> Option<usize> {
        let outcomes = self.transitions[state].iter().find(|edges| Some(edges[0].action) == policy[state])?;
        let edge = outcomes.iter().max_by(|a, b| a.probability.total_cmp(&b.probability))?;
        Some(edge.to)
    }

    pub(super) fn num_states(&self) -> usize {
        self.transitions.len()
    }

    pub(super) fn is_terminal(&self, state: usize) -> bool {
        self.transitions[state].is_empty()
    }

    /// Converts an action index for each state to the [`Solution::policy`].
    pub(super) fn policy(&self, action_indices: Vec<usize>) -> Vec<Option<usize>> {
        let states = self.transitions.iter().zip(action_indices);
        states.map(|(actions, index)| actions.get(index).map(|edges| edges[0].action)).collect()
    }
}

fn validate_edge(Edge { from, action, to, probability, reward }: Edge) -> Result<(), Unsolvable> {
    let cause = if from.max(to) >= MAX_STATES {
        format!("the limit is {MAX_STATES} states, counted from 0")
    } else if !(0.0..=1.0).contains(&probability) {
        format!("{probability} is no probability")
    } else if !(-MAX_REWARD..=MAX_REWARD).contains(&reward) {
        format!("the reward {reward:e} is beyond ±{MAX_REWARD:e}")
    } else {
        return Ok(());
    };
    Err(Unsolvable(format!("state {from}, action {action}, to state {to}: {cause}")))
}

/// The outcomes of each action of one state, in the order that they were given.
fn group_by_action(mut edges: Vec<Edge>) -> Result<Vec<Vec<Edge>>, Unsolvable> {
    edges.sort_by_key(|edge| edge.action);
    edges.chunk_by(|a, b| a.action == b.action).map(|outcomes| normalise(outcomes.to_vec())).collect()
}

/// Checks that the outcomes of one action sum to about 1, rescales them, and drops the impossible ones.
fn normalise(mut outcomes: Vec<Edge>) -> Result<Vec<Edge>, Unsolvable> {
    let total: f64 = outcomes.iter().map(|edge| edge.probability).sum();
    if (total - 1.0).abs() > PROBABILITY_TOLERANCE {
        let Edge { from, action, .. } = outcomes[0];
        let rounded = (total * 1e9).round() / 1e9;
        return Err(Unsolvable(format!(
            "the probabilities of state {from}, action {action} sum to {rounded}, not 1"
        )));
    }
    outcomes.retain(|edge| edge.probability > 0.0);
    for edge in &mut outcomes {
        edge.probability /= total;
    }
    Ok(outcomes)
}

/// The index of the first largest value, and that value. Both are 0 if there is none.
pub(super) fn argmax_and_max(values: impl IntoIterator<Item = f64>) -> (usize, f64) {
    let indexed = values.into_iter().enumerate();
    indexed.reduce(|best, next| if next.1 > best.1 { next } else { best }).unwrap_or_default()
}

/// The largest value, or 0 if there is none, which is the value of a terminal state.
pub(super) fn max_or_zero(values: impl IntoIterator<Item = f64>) -> f64 {
    let (_, max) = argmax_and_max(values);
    max
}
