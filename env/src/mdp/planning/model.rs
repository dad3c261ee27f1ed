//! The Bellman equations of an MDP, laid out for sweeping.

use std::ops::Range;

use super::estimate::Estimate;
use crate::mdp::problem::{Edge, Mdp};

/// An MDP whose states are renumbered in the order of the sweeps, so that a sweep reads memory in order.
///
/// The discount is read as a chance of `1 − γ` that each step ends the episode.
pub(super) struct Model {
    /// The MDP's number for each state here.
    pub(crate) mdp_states: Vec<usize>,
    /// The number here of each state of the MDP.
    pub(crate) positions: Vec<usize>,
    /// The actions of state `s` are at `offsets[s]..offsets[s + 1]`.
    offsets: Vec<usize>,
    actions: Vec<Action>,
    successors: Vec<(usize, f64)>,
}

/// An action that is repeated until it leaves its state, which solves a self-loop in one step.
struct Action {
    reward: f64,
    end_probability: f64,
    successors: Range<usize>,
}

/// `Q(s, a) = reward + Σ p V(s′)`, where the `p` sum to `1 − end_probability`.
#[derive(Clone, Copy)]
pub(super) struct Equation<'a> {
    pub reward: Estimate,
    pub(crate) end_probability: f64,
    pub(crate) successors: &'a [(usize, f64)],
}

impl Equation<'_> {
    pub fn q(&self, values: &[Estimate]) -> Estimate {
        self.successors.iter().fold(self.reward, |sum, &(next_state, p)| sum + values[next_state] * p)
    }
}

impl Model {
    /// Where `can_stop` holds, a state gets a last action that ends the episode with no reward.
    pub fn new(mdp: &Mdp, mdp_states: Vec<usize>, can_stop: &[bool]) -> Self {
        let mut positions = vec![0; mdp_states.len()];
        for (position, &state) in mdp_states.iter().enumerate() {
            positions[state] = position;
        }
        let (offsets, actions, successors) = (vec![0], Vec::new(), Vec::new());
        let mut model = Self { mdp_states: Vec::new(), positions, offsets, actions, successors };
        for &state in &mdp_states {
            for outcomes in &mdp.transitions[state] {
                model.push_action(mdp.gamma, outcomes);
            }
            if can_stop[state] {
                model.push_ending(0.0);
            }
            model.offsets.push(model.actions.len());
        }
        Self { mdp_states, ..model }
    }

    fn push_action(&mut self, gamma: f64, outcomes: &[Edge]) {
        let reward = Estimate::expected_reward(outcomes).value;
        let moves = outcomes.iter().filter(|edge| edge.to != edge.from);
        // This is `1 − γ p(s | s, a)`, without the cancellation.
        let leave_probability =
            (1.0 - gamma) + gamma * moves.clone().map(|edge| edge.probability).sum::<f64>();
        if leave_probability == 0.0 {
            // A pure self-loop at `γ = 1` is never taken: stopping stands for it if its reward is 0,
            // and the MDP is refused if its reward is positive.
            return self.push_ending(f64::NEG_INFINITY);
        }
        let first = self.successors.len();
        for edge in moves {
            self.successors.push((self.positions[edge.to], gamma * edge.probability / leave_probability));
        }
        self.actions.push(Action {
            reward: reward / leave_probability,
            end_probability: (1.0 - gamma) / leave_probability,
            successors: first..self.successors.len(),
        });
    }

    fn push_ending(&mut self, reward: f64) {
        self.actions.push(Action { reward, end_probability: 1.0, successors: 0..0 });
    }

    pub(crate) fn num_states(&self) -> usize {
        self.mdp_states.len()
    }

    pub(crate) fn num_actions(&self, state: usize) -> usize {
        self.offsets[state + 1] - self.offsets[state]
    }

    pub(crate) fn equation(&self, state: usize, action: usize) -> Equation<'_> {
        let Action { reward, end_probability, successors } = &self.actions[self.offsets[state] + action];
        Equation {
            reward: Estimate::exact(*reward),
            end_probability: *end_probability,
            successors: &self.successors[successors.clone()],
        }
    }

    /// A copy with only the actions of `policy`. It is faster to sweep, since it skips no memory.
    pub(crate) fn restricted_to(&self, policy: &[usize]) -> Self {
        let mut actions = Vec::new();
        let mut successors = Vec::new();
        for equation in self.equations(policy) {
            let first = successors.len();
            successors.extend_from_slice(equation.successors);
            actions.push(Action {
                reward: equation.reward.value,
                end_probability: equation.end_probability,
                successors: first..successors.len(),
            });
        }
        let offsets = (0..=actions.len()).collect();
        Self {
            mdp_states: self.mdp_states.clone(),
            positions: self.positions.clone(),
            offsets,
            actions,
            successors,
        }
    }

    /// The linear system whose solution is the values of `policy`.
    pub(crate) fn equations(&self, policy: &[usize]) -> Vec<Equation<'_>> {
        policy.iter().enumerate().map(|(state, &action)| self.equation(state, action)).collect()
    }
}
