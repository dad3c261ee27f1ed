//! The problems of Sutton and Barto's book, and FrozenLake.

use super::problem::{Edge, Mdp};

/// The names that [`Mdp::named`] knows.
pub const NAMES: [&str; 5] = ["gridworld", "cliff", "gambler", "frozenlake", "frozenlake-8x8"];

const SMALL_LAKE: &str = "SFFF FHFH FFFH HFFG";
const LARGE_LAKE: &str = "SFFFFFFF FFFFFFFF FFFHFFFF FFFFFHFF FFFHFFFF FHHFFFHF FHFFHFHF FFFHFFFG";

impl Mdp {
    /// A problem of [`NAMES`], in any letter case and with or without hyphens.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.to_lowercase().replace(['-', '_'], "").as_str() {
            "gridworld" => gridworld(),
            "cliff" | "cliffwalking" => cliff(),
            "gambler" => gambler(),
            "frozenlake" | "frozenlake4x4" => lake(SMALL_LAKE),
            "frozenlake8x8" => lake(LARGE_LAKE),
            _ => return None,
        })
    }
}

/// A grid whose `rules` turn a state and a step's end into an outcome and a reward, or into none.
///
/// An action steps in its own direction, turned by one of `slips`.
fn grid(
    [rows, columns]: [usize; 2],
    (gamma, start): (f64, Option<usize>),
    slips: &[usize],
    rules: impl Fn(usize, usize) -> Option<(usize, f64)>,
) -> Mdp {
    let mut edges = Vec::new();
    for (from, action) in (0..rows * columns).flat_map(|from| (0..4).map(move |action| (from, action))) {
        for slip in slips {
            let [down, right] = [[-1, 0], [0, 1], [1, 0], [0, -1]][(action + slip) % 4];
            let row = (from / columns).saturating_add_signed(down).min(rows - 1);
            let column = (from % columns).saturating_add_signed(right).min(columns - 1);
            let edge =
                |(to, reward)| Edge { from, action, to, probability: 1.0 / slips.len() as f64, reward };
            edges.extend(rules(from, row * columns + column).map(edge));
        }
    }
    Mdp { columns: Some(columns), ..Mdp::new(gamma, start, &edges).expect("a grid is well-formed") }
}

/// Example 3.5.
fn gridworld() -> Mdp {
    grid([5, 5], (0.9, None), &[0], |from, to| match from {
        1 => Some((21, 10.0)),
        3 => Some((13, 5.0)),
        _ => Some((to, if to == from { -1.0 } else { 0.0 })),
    })
}

/// Example 6.6.
fn cliff() -> Mdp {
    const START: usize = 36;
    grid([4, 12], (1.0, Some(START)), &[0], |from, to| {
        (from <= START).then_some(if (START + 1..47).contains(&to) { (START, -100.0) } else { (to, -1.0) })
    })
}

/// Example 4.3. A state is the capital, and an action the stake.
fn gambler() -> Mdp {
    let bets = (1..100).flat_map(|from: usize| (1..=from.min(100 - from)).map(move |stake| (from, stake)));
    let edges = bets.flat_map(|(from, action)| {
        [(from + action, 0.4), (from - action, 0.6)].map(|(to, probability)| Edge {
            from,
            action,
            to,
            probability,
            reward: f64::from(to == 100),
        })
    });
    Mdp::new(1.0, None, &edges.collect::<Vec<_>>()).expect("the bets are well-formed")
}

fn lake(map: &str) -> Mdp {
    let (side, cells) = (map.split(' ').count(), map.replace(' ', "").into_bytes());
    grid([side; 2], (0.99, Some(0)), &[1, 3, 0], |from, to| {
        b"SF".contains(&cells[from]).then_some((to, f64::from(cells[to] == b'G')))
    })
}
