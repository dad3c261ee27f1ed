//! Checks planning against a dense linear solve, against every policy in turn, and against hand-worked MDPs.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::table::{MAX_WORK, ValueTable};
use crate::mdp::{Edge, Mdp, Solution};

fn edge(from: usize, action: usize, to: usize, probability: f64, reward: f64) -> Edge {
    Edge { from, action, to, probability, reward }
}

/// A deterministic MDP, from rows of `(from, action, to, reward)`.
fn deterministic(gamma: f64, rows: &[(usize, usize, usize, f64)]) -> Mdp {
    let edges: Vec<_> = rows.iter().map(|&(from, action, to, r)| edge(from, action, to, 1.0, r)).collect();
    Mdp::new(gamma, Some(0), &edges).unwrap()
}

fn solutions(mdp: &Mdp) -> [Solution; 2] {
    [mdp.value_iteration().unwrap(), mdp.policy_iteration().unwrap()]
}

fn errors(mdp: &Mdp) -> [String; 2] {
    [mdp.value_iteration().unwrap_err().0, mdp.policy_iteration().unwrap_err().0]
}

#[track_caller]
fn assert_close(value: f64, expected: f64, scale: f64) {
    assert!((value - expected).abs() <= 1e-9 * scale.abs(), "{value} is not {expected}");
}

#[track_caller]
fn assert_solves_to(mdp: &Mdp, values: &[f64], policy: &[usize]) {
    for solution in solutions(mdp) {
        for (&value, &expected) in solution.values.iter().zip(values) {
            assert_close(value, expected, expected);
        }
        assert_eq!(Vec::from_iter(solution.policy.into_iter().flatten()), policy);
    }
}

/// Solves `(I − γ P) V = r` by Gaussian elimination, which needs no pivoting for such a matrix.
fn dense_values(mdp: &Mdp, policy: &[Option<usize>], reward: fn(f64) -> f64) -> Vec<f64> {
    let n = mdp.num_states();
    let mut rows = vec![vec![0.0; n + 1]; n];
    for (state, row) in rows.iter_mut().enumerate() {
        row[state] = 1.0;
        for edge in policy[state].iter().flat_map(|&action| &mdp.transitions[state][action]) {
            row[edge.to] -= mdp.gamma * edge.probability;
            row[n] += edge.probability * reward(edge.reward);
        }
    }
    for pivot in 0..n {
        let pivot_row = rows[pivot].clone();
        for row in rows[pivot + 1..].iter_mut().filter(|row| row[pivot] != 0.0) {
            let factor = row[pivot] / pivot_row[pivot];
            row.iter_mut().zip(&pivot_row).for_each(|(entry, above)| *entry -= factor * above);
        }
    }
    let mut values = vec![0.0; n];
    for (state, row) in rows.iter().enumerate().rev() {
        let known: f64 = (state + 1..n).map(|other| row[other] * values[other]).sum();
        values[state] = (row[n] - known) / row[state];
    }
    values
}

/// The values are those of the policy, and no action is better.
#[track_caller]
fn assert_optimal(mdp: &Mdp) {
    for solution in solutions(mdp) {
        let values = dense_values(mdp, &solution.policy, |reward| reward);
        let scales = dense_values(mdp, &solution.policy, f64::abs);
        for (state, actions) in mdp.transitions.iter().enumerate() {
            assert_close(solution.values[state], values[state], scales[state]);
            for outcomes in actions {
                let target = |edge: &Edge| edge.probability * (edge.reward + mdp.gamma * values[edge.to]);
                let q: f64 = outcomes.iter().map(target).sum();
                assert!(q <= values[state] + 1e-12 * scales[state], "state {state}: {q} > {}", values[state]);
            }
        }
        assert!((1..1000).contains(&solution.curve.len()));
        assert_eq!(solution.curve.last(), solution.values.first());
    }
}

/// Each of the actions leads to `branching` of the first `states + terminals` states.
fn random_edges(
    rng: &mut ChaCha8Rng,
    [states, terminals, actions, branching]: [usize; 4],
    reward: impl Fn(&mut ChaCha8Rng) -> f64,
) -> Vec<Edge> {
    let mut edges = Vec::new();
    for (state, action) in (0..states).flat_map(|state| (0..actions).map(move |action| (state, action))) {
        let weights: Vec<f64> = (0..branching).map(|_| rng.random_range(0.2..1.0)).collect();
        let reward = reward(rng);
        for weight in &weights {
            let to = rng.random_range(0..states + terminals);
            edges.push(edge(state, action, to, weight / weights.iter().sum::<f64>(), reward));
        }
    }
    edges
}

fn wide_reward(rng: &mut ChaCha8Rng) -> f64 {
    let sign = if rng.random() { 1.0 } else { -1.0 };
    sign * 10f64.powf(rng.random_range(-3.0..9.0))
}

/// Actions 0 and 1 go back and forth along `states`, or the other way with `slip`. The last is terminal.
fn line(states: &[usize], slip: f64) -> Vec<Edge> {
    let mut edges = Vec::new();
    for (at, &state) in states[..states.len() - 1].iter().enumerate() {
        let neighbours = [states[at.saturating_sub(1)], states[at + 1]];
        for action in 0..2 {
            edges.push(edge(state, action, neighbours[action], 1.0 - slip, -1.0));
            edges.push(edge(state, action, neighbours[1 - action], slip, -1.0));
        }
    }
    edges
}

/// A move goes to either side with `slip / 2`. `rewards` are for a step and for entering the goal.
fn grid(gamma: f64, [rows, columns]: [usize; 2], goal: usize, slip: f64, rewards: [f64; 2]) -> Mdp {
    let mut edges = Vec::new();
    for state in (0..rows * columns).filter(|&state| state != goal) {
        let (y, x) = (state / columns, state % columns);
        let (down, right) = ((y + 1).min(rows - 1), (x + 1).min(columns - 1));
        let cells = [(y.saturating_sub(1), x), (y, right), (down, x), (y, x.saturating_sub(1))];
        for action in 0..4 {
            for (turn, probability) in [(0, 1.0 - slip), (1, slip / 2.0), (3, slip / 2.0)] {
                let (y, x) = cells[(action + turn) % 4];
                let to = y * columns + x;
                edges.push(edge(state, action, to, probability, rewards[usize::from(to == goal)]));
            }
        }
    }
    Mdp::new(gamma, Some(0), &edges).unwrap()
}

#[test]
fn a_huge_reward_that_is_unreachable_or_avoidable_hides_no_small_difference() {
    let rows = [(0, 0, 2, 1.0), (0, 1, 2, 1.05), (1, 0, 2, -1e9), (0, 2, 1, 0.0)];
    assert_solves_to(&deterministic(0.9, &rows[..3]), &[1.05, -1e9], &[1, 0]);
    assert_solves_to(&deterministic(0.9, &rows), &[1.05, -1e9], &[1, 0]);
}

#[test]
fn random_problems_with_rewards_over_twelve_orders_match_a_dense_solve() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    for gamma in [0.0, 0.5, 0.9, 0.99, 0.999_999] {
        for _ in 0..100 {
            let shape = [2..40, 0..3, 1..4, 1..4].map(|range| rng.random_range(range));
            assert_optimal(&Mdp::new(gamma, Some(0), &random_edges(&mut rng, shape, wide_reward)).unwrap());
        }
    }
}

#[test]
fn dense_problems_that_are_too_large_for_cheap_elimination_match_a_dense_solve() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for gamma in [0.9, 0.999_999] {
        let edges = random_edges(&mut rng, [500, 0, 2, 40], wide_reward);
        assert_optimal(&Mdp::new(gamma, Some(0), &edges).unwrap());
    }
}

#[test]
fn a_discount_near_one_is_solved_on_loops() {
    let gamma: f64 = 0.999_999;
    assert_solves_to(&deterministic(gamma, &[(0, 0, 0, 1.0)]), &[1.0 / (1.0 - gamma)], &[0]);

    // Going round earns 3.0001 in three steps, and staying earns 3.
    let mdp = deterministic(gamma, &[(0, 0, 0, 1.0), (0, 1, 1, 3.0001), (1, 0, 2, 0.0), (2, 0, 0, 0.0)]);
    let value = 3.0001 / ((1.0 - gamma) * (1.0 + gamma + gamma * gamma));
    assert_solves_to(&mdp, &[value, gamma * gamma * value, gamma * value], &[1, 0, 0]);
}

#[test]
fn a_long_line_is_solved_however_it_is_numbered() {
    const LENGTH: usize = 50_000;
    let ascending = Vec::from_iter(0..=LENGTH);
    let descending = Vec::from_iter((0..=LENGTH).rev());
    let mut shuffled = ascending.clone();
    shuffled.shuffle(&mut ChaCha8Rng::seed_from_u64(2));
    for states in [ascending, descending, shuffled] {
        let mdp = Mdp::new(1.0, None, &line(&states, 0.0)).unwrap();
        let (optimal, random) = (solutions(&mdp), mdp.random_policy().unwrap());
        for (at, &state) in states[..LENGTH].iter().enumerate() {
            for solution in &optimal {
                assert_eq!(solution.values[state], at as f64 - LENGTH as f64);
                assert_eq!(solution.policy[state], Some(1));
            }
            // A random walk takes 2 (k + 1) steps from position k to the next.
            let steps = (LENGTH * (LENGTH + 1) - at * (at + 1)) as f64;
            assert_close(random.values[state], -steps, steps);
        }
    }
}

#[test]
fn a_slippery_line_is_walked_to_its_end_though_each_state_can_quit() {
    const LENGTH: usize = 5000;
    let mut states = Vec::from_iter(0..=LENGTH);
    states.shuffle(&mut ChaCha8Rng::seed_from_u64(3));
    let mut edges = line(&states, 0.25);
    edges.extend(states[..LENGTH].iter().map(|&state| edge(state, 2, states[LENGTH], 1.0, -1e7)));
    for solution in solutions(&Mdp::new(1.0, None, &edges).unwrap()) {
        // It takes 2 − (2/3) 3⁻ᵏ steps from position k to the next.
        let steps = 2.0 * LENGTH as f64 - 1.0;
        assert_close(solution.values[states[0]], -steps, steps);
        assert!(solution.policy.iter().flatten().all(|&action| action == 1));
    }
}

#[test]
fn a_shortcut_whose_values_overflow_is_given_up() {
    const LENGTH: usize = 6000;
    let mut edges = Vec::new();
    for state in 0..LENGTH {
        edges.push(edge(state, 0, (state + 3).min(LENGTH), 0.5, -3.0));
        edges.push(edge(state, 0, 0, 0.5, -3.0));
        edges.push(edge(state, 1, state + 1, 1.0, -1.0));
    }
    let mdp = Mdp::new(1.0, Some(0), &edges).unwrap();
    let values = Vec::from_iter((0..LENGTH).map(|state| state as f64 - LENGTH as f64));
    assert_solves_to(&mdp, &values, &[1; LENGTH]);
    assert!(mdp.random_policy().unwrap_err().0.contains("too long for 64-bit floats"));
}

#[test]
fn grids_match_a_dense_solve() {
    for goal in [0, 2, 447, 449] {
        for (gamma, slip) in [(0.99, 0.0), (0.99, 0.2), (1.0, 0.2)] {
            for rewards in [[-1.0, -1.0], [0.0, 1.0]] {
                assert_optimal(&grid(gamma, [150, 3], goal, slip, rewards));
            }
        }
    }
}

#[test]
fn a_random_walk_on_a_large_grid_takes_the_time_that_symmetry_gives() {
    // All states are visited equally often, so a return to the corner takes as many steps as there are
    // states (Kac's lemma). Half of the first steps stay there, and half lead to a neighbour.
    let solution = grid(1.0, [120, 120], 0, 0.0, [-1.0, -1.0]).random_policy().unwrap();
    let steps = 2.0 * (120.0 * 120.0 - 1.0);
    assert_close(solution.values[1], -steps, steps);
}

#[test]
fn without_a_discount_a_loop_of_zero_reward_is_worth_zero() {
    let idle = [(0, 0, 2, -1.0), (0, 1, 1, 0.0), (1, 0, 2, -1.0), (1, 1, 0, 0.0)];
    assert_solves_to(&deterministic(1.0, &idle), &[0.0, 0.0], &[1, 1]);
    // No state is terminal, and waiting in state 0 ties with going on.
    let endless = [(0, 0, 0, 0.0), (0, 1, 1, 5.0), (1, 0, 1, 0.0)];
    assert_solves_to(&deterministic(1.0, &endless), &[5.0, 0.0], &[1, 0]);
    // The reward of 1 cannot be had without the cost that follows it.
    let bait = [(0, 0, 1, 1.0), (0, 1, 0, 0.0), (1, 0, 2, -3.0)];
    assert_solves_to(&deterministic(1.0, &bait), &[0.0, -3.0], &[1, 0]);
}

#[test]
fn without_a_discount_the_policy_leaves_a_loop_that_costs_or_cancels() {
    let costly = [(0, 0, 1, -1e-6), (1, 0, 0, -1e-6), (1, 1, 2, -1e9)];
    assert_solves_to(&deterministic(1.0, &costly), &[-1e9, -1e9], &[0, 1]);
    let cancelling = [(0, 0, 1, 0.1), (1, 0, 2, 0.2), (2, 0, 0, -0.3), (2, 1, 3, 0.0)];
    assert_solves_to(&deterministic(1.0, &cancelling), &[0.3, 0.2, 0.0], &[0, 0, 1]);
}

#[test]
fn without_a_discount_endless_rewards_are_refused_at_a_state_that_has_them() {
    let gains = [(0, 0, 3, 1.0), (1, 0, 2, 2e-6), (2, 0, 1, -1e-6), (2, 1, 3, 1e9)];
    for error in errors(&deterministic(1.0, &gains)) {
        assert!(error.contains("state 1 ") && error.contains("gains reward without end"), "{error}");
    }
    let trap = deterministic(1.0, &[(0, 0, 1, 0.0), (0, 1, 3, 0.0), (1, 0, 2, -1.0), (2, 0, 1, 0.0)]);
    for error in errors(&trap) {
        assert!(error.contains("state 1 ") && error.contains("reaches no terminal state"), "{error}");
    }
    assert!(trap.random_policy().is_err());
}

#[test]
fn without_a_discount_small_problems_match_the_best_of_all_policies() {
    const STATES: usize = 5;
    let mut rng = ChaCha8Rng::seed_from_u64(4);
    let mut refusals = 0;
    for case in 0..2000 {
        let reward = |rng: &mut ChaCha8Rng| match rng.random_range(0..6) {
            0..3 => 0.0,
            _ => rng.random_range(-2.0..1.0),
        };
        let edges = random_edges(&mut rng, [STATES, 1, 2, 1 + case % 2], reward);
        let mdp = Mdp::new(1.0, Some(0), &edges).unwrap();
        // A slight discount leaves finite values nearly as they are, and makes the others huge.
        let discounted = Mdp { gamma: 1.0 - 1e-11, ..mdp.clone() };
        let mut best = [f64::MIN; STATES];
        for bits in 0..1 << STATES {
            let action = |state: usize| (state < STATES).then_some(bits >> state & 1);
            let values = dense_values(&discounted, &Vec::from_iter((0..=STATES).map(action)), |r| r);
            best.iter_mut().zip(values).for_each(|(best, value)| *best = best.max(value));
        }
        if best.iter().any(|value| value.abs() > 1e5) {
            let is_named = |error: &str, state: usize| error.contains(&format!("state {state} does not"));
            for error in errors(&mdp) {
                assert!((0..STATES).any(|state| is_named(&error, state) && best[state].abs() > 1e5));
            }
            refusals += 1;
            continue;
        }
        for solution in solutions(&mdp) {
            let earned = dense_values(&discounted, &solution.policy, |reward| reward);
            for (state, best) in best.into_iter().enumerate() {
                assert!((solution.values[state] - best).abs() < 1e-4, "{edges:?}");
                assert!((earned[state] - best).abs() < 1e-4, "{edges:?}");
            }
        }
    }
    assert!((200..1800).contains(&refusals), "{refusals}");
}

#[test]
fn ties_in_the_named_problems_go_to_the_most_direct_action() {
    for solution in solutions(&Mdp::named("gambler").unwrap()) {
        assert!((1..100).all(|capital| solution.policy[capital] == Some(capital.min(100 - capital))));
    }
    let cliff = Mdp::named("cliff").unwrap();
    for solution in solutions(&cliff) {
        assert_eq!(cliff.path(&solution.policy).unwrap()[1..13], Vec::from_iter(24..36));
    }
}

#[test]
fn the_limit_of_work_is_reported_as_such() {
    let mdp = Mdp::named("cliff").unwrap();
    let mut table = ValueTable::new(&mdp).unwrap();
    table.work = MAX_WORK;
    assert!(table.iterate_policy().unwrap_err().0.contains("limit of work"));
}
