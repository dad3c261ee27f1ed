//! Control from experience: these methods only sample the problem.

use std::collections::HashSet;

use rand::RngExt;

use super::problem::{Mdp, Solution, best};
use crate::games::{Exploration, draw};
use crate::rng::{KeyedRng, Purpose, keyed_rng};

const TEST_EPISODES: usize = 1000;

/// What an action's value moves towards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// The return from its first visit in an episode.
    MonteCarlo,
    /// `r + γ max Q(s′, ·)`.
    QLearning,
    /// `r + γ Q(s′, a′)`, with the action that the policy takes next.
    Sarsa,
}

/// How a table is learnt.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LearnConfig {
    /// The number of episodes.
    pub episodes: usize,
    /// An episode is cut after so many steps. Every target bootstraps past the cut.
    pub max_steps: usize,
    /// How actions are chosen.
    pub exploration: Exploration,
    /// The step size. Without one it is `n^-0.6` at an action's n-th update, which converges.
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

/// What learning gave. Returns are undiscounted means over 1,000 further episodes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LearnResult {
    /// Each value is the state's largest `Q`.
    pub solution: Solution,
    /// The return of acting greedily.
    pub greedy_return: f64,
    /// The return of exploring as in training.
    pub exploring_return: f64,
}

struct QTable<'a> {
    mdp: &'a Mdp,
    practice: LearnConfig,
    q: Vec<Vec<f64>>,
    updates: Vec<Vec<f64>>,
}

/// A state, and the index of the action chosen in it. A terminal state has none.
type Choice = (usize, Option<usize>);

impl QTable<'_> {
    fn choose(&self, state: usize, exploration: Exploration, rng: &mut KeyedRng) -> Choice {
        (state, (!self.q[state].is_empty()).then(|| exploration.choose(&self.q[state], rng)))
    }

    fn value(&self, (state, action): Choice) -> f64 {
        action.map_or(0.0, |action| self.q[state][action])
    }

    fn update(&mut self, state: usize, action: usize, target: f64) {
        self.updates[state][action] += 1.0;
        let alpha = self.practice.alpha.unwrap_or_else(|| self.updates[state][action].powf(-0.6));
        self.q[state][action] += alpha * (target - self.q[state][action]);
    }

    /// Plays an episode, learns from it by `method`, and returns its undiscounted return.
    fn episode(&mut self, method: Option<Method>, exploration: Exploration, rng: &mut KeyedRng) -> f64 {
        let Mdp { gamma, starts, states, .. } = self.mdp;
        let mut now = self.choose(starts[rng.random_range(0..starts.len())], exploration, rng);
        let mut steps = Vec::new();
        while let ((state, Some(action)), true) = (now, steps.len() < self.practice.max_steps) {
            let edges = &states[state][action];
            let edge = edges[draw(edges.iter().map(|edge| edge.probability), rng)];
            if method == Some(Method::QLearning) {
                self.update(state, action, edge.reward + gamma * best(self.q[edge.to].iter().copied()).1);
            }
            now = self.choose(edge.to, exploration, rng);
            if method == Some(Method::Sarsa) {
                self.update(state, action, edge.reward + gamma * self.value(now));
            }
            steps.push((state, action, edge.reward));
        }
        if method == Some(Method::MonteCarlo) {
            let (mut later, mut seen) = (self.value(now), HashSet::new());
            let firsts: Vec<bool> =
                steps.iter().map(|&(state, action, _)| seen.insert((state, action))).collect();
            for (&(state, action, reward), first) in steps.iter().zip(firsts).rev() {
                later = reward + gamma * later;
                if first {
                    self.update(state, action, later);
                }
            }
        }
        steps.iter().map(|&(.., reward)| reward).sum()
    }
}

impl Mdp {
    /// Learns action values from zero.
    pub fn learn(&self, method: Method, practice: LearnConfig) -> LearnResult {
        let zeros: Vec<_> = self.states.iter().map(|actions| vec![0.0; actions.len()]).collect();
        let mut learner = QTable { mdp: self, practice, q: zeros.clone(), updates: zeros };
        let mut play = |method, exploration, purpose, episodes| -> Vec<f64> {
            let mut rng = keyed_rng(practice.seed, purpose, 0);
            (0..episodes).map(|_| learner.episode(method, exploration, &mut rng)).collect()
        };
        let curve = play(Some(method), practice.exploration, Purpose::Train, practice.episodes);
        let [greedy_return, exploring_return] =
            [Exploration::GREEDY, practice.exploration].map(|exploration| {
                play(None, exploration, Purpose::Test, TEST_EPISODES).iter().sum::<f64>()
                    / TEST_EPISODES as f64
            });
        let (choices, values): (Vec<_>, _) = learner.q.iter().map(|q| best(q.iter().copied())).unzip();
        LearnResult {
            solution: Solution { values, policy: self.policy(choices), curve },
            greedy_return,
            exploring_return,
        }
    }
}
