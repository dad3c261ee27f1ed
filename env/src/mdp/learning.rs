//! Model-free tabular control, which only samples the MDP (Sutton and Barto 2018, chapters 5 and 6).

use std::collections::HashSet;

use rand::RngExt;

use super::problem::{Mdp, Solution, argmax_and_max, max_or_zero};
use crate::games::{Exploration, sample_categorical};
use crate::rng::{KeyedRng, Purpose, keyed_rng};

const EVAL_EPISODES: usize = 1000;
/// The default step size is `n^-0.6`. Exponents in `(½, 1]` meet the Robbins–Monro conditions.
const STEP_SIZE_EXPONENT: f64 = 0.6;

/// The learning algorithm, which decides the target of `Q(s, a)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// First-visit Monte Carlo: the return from the first visit of `(s, a)` in an episode.
    MonteCarlo,
    /// Q-learning (Watkins 1989): `r + γ max Q(s′, ·)`.
    QLearning,
    /// SARSA (Rummery and Niranjan 1994): `r + γ Q(s′, a′)`, where `a′` is the action chosen next.
    Sarsa,
}

/// The hyperparameters of tabular learning.
#[derive(Clone, Copy, Debug)]
pub struct LearnConfig {
    /// The number of training episodes.
    pub episodes: usize,
    /// An episode is truncated after this many steps. Every method bootstraps there.
    pub max_steps: usize,
    /// The behaviour policy.
    pub exploration: Exploration,
    /// A constant step size. Without one it is `n^-0.6` at the n-th update of `(s, a)`, which converges.
    pub alpha: Option<f64>,
    /// The seed of all episodes.
    pub seed: u64,
}

impl Default for LearnConfig {
    fn default() -> Self {
        Self {
            episodes: 20_000,
            max_steps: 500,
            exploration: Exploration::Epsilon(0.1),
            alpha: None,
            seed: 0,
        }
    }
}

/// The result of learning. Returns are undiscounted means over 1,000 evaluation episodes.
#[derive(Clone, Debug)]
pub struct LearnResult {
    /// The values are `max Q(s, ·)`.
    pub solution: Solution,
    /// The return of the greedy policy.
    pub greedy_return: f64,
    /// The return of the behaviour policy.
    pub exploring_return: f64,
}

impl Mdp {
    /// Learns action values, starting from zero.
    pub fn learn(&self, method: Method, config: LearnConfig) -> LearnResult {
        let mut table = QTable::new(self, config);
        let mut rng = keyed_rng(config.seed, Purpose::Train, 0);
        let curve = (0..config.episodes)
            .map(|_| table.run_episode(Some(method), config.exploration, &mut rng))
            .collect();
        let greedy_return = table.evaluate(Exploration::GREEDY);
        let exploring_return = table.evaluate(config.exploration);
        let (actions, values) = table.q.iter().map(|q| argmax_and_max(q.iter().copied())).unzip();
        let solution = Solution { values, policy: self.policy(actions), curve };
        LearnResult { solution, greedy_return, exploring_return }
    }
}

/// Actions here are action indices.
struct QTable<'a> {
    mdp: &'a Mdp,
    config: LearnConfig,
    /// `[state][action]`.
    q: Vec<Vec<f64>>,
    /// `[state][action]`.
    update_counts: Vec<Vec<f64>>,
}

struct Step {
    state: usize,
    action: usize,
    reward: f64,
}

impl<'a> QTable<'a> {
    fn new(mdp: &'a Mdp, config: LearnConfig) -> Self {
        let zeros: Vec<_> = mdp.transitions.iter().map(|actions| vec![0.0; actions.len()]).collect();
        Self { mdp, config, q: zeros.clone(), update_counts: zeros }
    }

    /// `None` in a terminal state.
    fn select_action(&self, state: usize, exploration: Exploration, rng: &mut KeyedRng) -> Option<usize> {
        (!self.mdp.is_terminal(state)).then(|| exploration.choose(&self.q[state], rng))
    }

    /// `Q(state, action)`, or 0 in a terminal state.
    fn value(&self, state: usize, action: Option<usize>) -> f64 {
        action.map_or(0.0, |action| self.q[state][action])
    }

    /// `Q ← Q + α (target − Q)`.
    fn update(&mut self, state: usize, action: usize, target: f64) {
        let count = &mut self.update_counts[state][action];
        *count += 1.0;
        let alpha = self.config.alpha.unwrap_or_else(|| count.powf(-STEP_SIZE_EXPONENT));
        let q = &mut self.q[state][action];
        *q += alpha * (target - *q);
    }

    /// Runs an episode, learns from it if there is a `method`, and returns its undiscounted return.
    fn run_episode(&mut self, method: Option<Method>, exploration: Exploration, rng: &mut KeyedRng) -> f64 {
        let Mdp { gamma, start_states, transitions, .. } = self.mdp;
        let mut state = start_states[rng.random_range(0..start_states.len())];
        let mut next_action = self.select_action(state, exploration, rng);
        let mut trajectory = Vec::new();
        while let Some(action) = next_action
            && trajectory.len() < self.config.max_steps
        {
            let outcomes = &transitions[state][action];
            let edge = outcomes[sample_categorical(outcomes.iter().map(|edge| edge.probability), rng)];
            let next_state = edge.to;
            let reward = edge.reward;

            // Q-learning updates before it selects the next action, and SARSA after.
            if method == Some(Method::QLearning) {
                let q_next = max_or_zero(self.q[next_state].iter().copied());
                self.update(state, action, reward + gamma * q_next);
            }
            next_action = self.select_action(next_state, exploration, rng);
            if method == Some(Method::Sarsa) {
                let q_next = self.value(next_state, next_action);
                self.update(state, action, reward + gamma * q_next);
            }
            trajectory.push(Step { state, action, reward });
            state = next_state;
        }
        if method == Some(Method::MonteCarlo) {
            self.monte_carlo_update(&trajectory, self.value(state, next_action));
        }
        trajectory.iter().map(|step| step.reward).sum()
    }

    /// `bootstrap_value` stands for the return after the last step.
    fn monte_carlo_update(&mut self, trajectory: &[Step], bootstrap_value: f64) {
        let mut visited = HashSet::new();
        let first_visits: Vec<bool> =
            trajectory.iter().map(|step| visited.insert((step.state, step.action))).collect();
        let mut discounted_return = bootstrap_value;
        for (step, is_first_visit) in trajectory.iter().zip(first_visits).rev() {
            discounted_return = step.reward + self.mdp.gamma * discounted_return;
            if is_first_visit {
                self.update(step.state, step.action, discounted_return);
            }
        }
    }

    /// The mean undiscounted return, without learning.
    fn evaluate(&mut self, exploration: Exploration) -> f64 {
        let mut rng = keyed_rng(self.config.seed, Purpose::Test, 0);
        let total: f64 = (0..EVAL_EPISODES).map(|_| self.run_episode(None, exploration, &mut rng)).sum();
        total / EVAL_EPISODES as f64
    }
}
