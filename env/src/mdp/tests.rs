//! Checks the tabular methods against published values and hand-worked MDPs.

use super::*;
use crate::games::Exploration;

const METHODS: [Method; 3] = [Method::MonteCarlo, Method::QLearning, Method::Sarsa];

/// An MDP that starts in state 0, from rows of `(from, action, to, probability, reward)`.
fn mdp(gamma: f64, rows: &[(usize, usize, usize, f64, f64)]) -> Result<Mdp, Unsolvable> {
    let edge = |&(from, action, to, probability, reward)| Edge { from, action, to, probability, reward };
    let edges: Vec<Edge> = rows.iter().map(edge).collect();
    Mdp::new(gamma, Some(0), &edges)
}

/// `expected` has pairs of a state and its value.
#[track_caller]
fn assert_values(solution: &Solution, expected: &[(usize, f64)], tolerance: f64) {
    for &(state, value) in expected {
        assert!((solution.values[state] - value).abs() < tolerance, "{state}: {}", solution.values[state]);
    }
}

#[test]
fn planning_gives_the_published_values() {
    let top_row = |values: [f64; 5]| values.into_iter().enumerate().collect::<Vec<_>>();
    let cases = [
        ("gridworld", top_row([21.9775, 24.4194, 21.9775, 19.4194, 17.4775])),
        ("cliff", vec![(36, -13.0)]),
        ("gambler", vec![(25, 0.16), (50, 0.4), (75, 0.64), (99, 0.964_332_97)]),
        ("frozenlake", vec![(0, 0.542_026)]),
        ("FrozenLake8x8", vec![(0, 0.414_640)]),
    ];
    for (name, expected) in cases {
        let mdp = Mdp::named(name).unwrap();
        assert_values(&mdp.value_iteration().unwrap(), &expected, 1e-4);
        assert_values(&mdp.policy_iteration().unwrap(), &expected, 1e-4);
    }
    let random = Mdp::named("gridworld").unwrap().random_policy().unwrap();
    assert_values(&random, &top_row([3.3090, 8.7893, 4.4276, 5.3224, 1.4922]), 1e-4);
}

#[test]
fn on_the_cliff_q_learning_finds_the_optimal_path_and_sarsa_the_safe_one() {
    let cliff = Mdp::named("cliff").unwrap();
    for seed in 0..5 {
        let config = LearnConfig { seed, ..LearnConfig::default() };
        let q_learning = cliff.learn(Method::QLearning, config);
        let optimal_path = cliff.path(&q_learning.solution.policy).unwrap();
        assert_eq!(q_learning.greedy_return, -13.0);
        assert_eq!(optimal_path[1..13], Vec::from_iter(24..36));

        let sarsa = cliff.learn(Method::Sarsa, config);
        let safe_path = cliff.path(&sarsa.solution.policy).unwrap();
        assert_eq!(safe_path.last(), Some(&47));
        assert!(!safe_path.iter().any(|state| (28..33).contains(state)), "{safe_path:?}");
        assert!(sarsa.exploring_return > q_learning.exploring_return + 15.0);
    }
}

#[test]
fn every_method_bootstraps_at_truncation_and_never_at_termination() {
    let continuing = mdp(0.9, &[(0, 0, 0, 1.0, 1.0)]).unwrap();
    let episodic = mdp(0.9, &[(0, 0, 1, 1.0, 1.0)]).unwrap();
    let config = LearnConfig { episodes: 2000, max_steps: 8, ..LearnConfig::default() };
    for method in METHODS {
        assert_values(&continuing.learn(method, config).solution, &[(0, 10.0)], 1e-3);
        assert_values(&episodic.learn(method, config).solution, &[(0, 1.0), (1, 0.0)], 1e-9);
    }
}

#[test]
fn every_method_prefers_the_higher_expected_return_under_both_explorations() {
    // Action 7 gives 1 for sure. Action 2 gives 4 half the time, a step later, and so is worth 1.8.
    let rows = [(0, 7, 2, 1.0, 1.0), (0, 2, 1, 0.5, 0.0), (0, 2, 2, 0.5, 0.0), (1, 0, 2, 1.0, 4.0)];
    let mdp = mdp(0.9, &rows).unwrap();
    for method in METHODS {
        for exploration in [Exploration::Epsilon(0.1), Exploration::Softmax(1.0)] {
            let result = mdp.learn(method, LearnConfig { exploration, ..LearnConfig::default() });
            assert_eq!(result.solution.policy, [Some(2), Some(0), None]);
            assert_values(&result.solution, &[(0, 1.8)], 0.25);
        }
    }
}

#[test]
fn without_a_discount_the_policy_leaves_a_loop_that_ties() {
    let mdp = mdp(1.0, &[(0, 0, 0, 1.0, 0.0), (0, 1, 1, 1.0, 1.0)]).unwrap();
    for solution in [mdp.value_iteration(), mdp.policy_iteration()] {
        assert_eq!(solution.unwrap().policy, [Some(1), None]);
    }
}

#[test]
fn ill_formed_and_divergent_mdps_are_refused() {
    let error = |gamma, rows: &[_]| mdp(gamma, rows).and_then(|mdp| mdp.value_iteration()).unwrap_err().0;
    assert!(
        error(0.9, &[(3, 2, 0, 0.5, 0.0), (3, 2, 1, 0.4, 0.0)]).contains("state 3, action 2 sum to 0.9,")
    );
    assert!(error(0.9, &[(0, 0, 0, 1.5, 0.0), (0, 0, 1, -0.5, 0.0)]).contains("no probability"));
    assert!(error(0.9, &[(0, 0, usize::MAX, 1.0, 0.0)]).contains("1000000 states"));
    assert!(error(1.1, &[(0, 0, 1, 1.0, 0.0)]).contains("`gamma`"));
    assert!(error(1.0, &[(0, 0, 0, 1.0, 1.0)]).contains("state 0 does not settle"));
    assert!(error(0.9, &[]).contains("no transitions"));
}
