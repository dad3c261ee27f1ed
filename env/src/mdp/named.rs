//! Built-in MDPs: three examples of Sutton and Barto 2018, and Gymnasium's FrozenLake.

use super::problem::{Edge, Mdp};

/// The names that [`Mdp::named`] knows.
pub const NAMES: [&str; 5] = ["gridworld", "cliff", "gambler", "frozenlake", "frozenlake-8x8"];

// Rows of Start, Frozen, Hole and Goal cells.
const LAKE_4X4: &str = "SFFF FHFH FFFH HFFG";
const LAKE_8X8: &str = "SFFFFFFF FFFFFFFF FFFHFFFF FFFFFHFF FFFHFFFF FHHFFFHF FHFFHFHF FFFHFFFG";

/// `[rows, columns]` moved by the actions up, right, down and left.
const MOVES: [[isize; 2]; 4] = [[-1, 0], [0, 1], [1, 0], [0, -1]];

impl Mdp {
    /// The MDP with one of the [`NAMES`], in any letter case and with or without hyphens.
    pub fn named(name: &str) -> Option<Self> {
        match name.to_lowercase().replace(['-', '_'], "").as_str() {
            "gridworld" => Some(gridworld()),
            "cliff" | "cliffwalking" => Some(cliff_walking()),
            "gambler" => Some(gambler()),
            "frozenlake" | "frozenlake4x4" => Some(frozen_lake(LAKE_4X4)),
            "frozenlake8x8" => Some(frozen_lake(LAKE_8X8)),
            _ => None,
        }
    }
}

/// A grid world. A move off the grid stays in place.
struct Grid {
    rows: usize,
    columns: usize,
    gamma: f64,
    start: Option<usize>,
    /// A move is rotated clockwise by one of these numbers of quarter turns, with equal probability.
    slips: &'static [usize],
}

impl Grid {
    /// `dynamics(state, cell moved to)` gives the next state and the reward, or `None` in a terminal state.
    fn build(self, dynamics: impl Fn(usize, usize) -> Option<(usize, f64)>) -> Mdp {
        let probability = 1.0 / self.slips.len() as f64;
        let mut edges = Vec::new();
        for from in 0..self.rows * self.columns {
            for action in 0..MOVES.len() {
                for slip in self.slips {
                    let cell = self.neighbour(from, MOVES[(action + slip) % MOVES.len()]);
                    if let Some((to, reward)) = dynamics(from, cell) {
                        edges.push(Edge { from, action, to, probability, reward });
                    }
                }
            }
        }
        let mdp = Mdp::new(self.gamma, self.start, &edges).expect("a grid is well-formed");
        Mdp { columns: Some(self.columns), ..mdp }
    }

    fn neighbour(&self, cell: usize, [down, right]: [isize; 2]) -> usize {
        let row = (cell / self.columns).saturating_add_signed(down).min(self.rows - 1);
        let column = (cell % self.columns).saturating_add_signed(right).min(self.columns - 1);
        row * self.columns + column
    }
}

/// Example 3.5. Every action in A leads to A′, and in B to B′.
fn gridworld() -> Mdp {
    const A: usize = 1;
    const A_PRIME: usize = 21;
    const B: usize = 3;
    const B_PRIME: usize = 13;
    let grid = Grid { rows: 5, columns: 5, gamma: 0.9, start: None, slips: &[0] };
    grid.build(|state, cell| match state {
        A => Some((A_PRIME, 10.0)),
        B => Some((B_PRIME, 5.0)),
        _ if cell == state => Some((cell, -1.0)),
        _ => Some((cell, 0.0)),
    })
}

/// Example 6.6. The bottom row holds the start, the cliff and the goal.
fn cliff_walking() -> Mdp {
    const START: usize = 36;
    const GOAL: usize = 47;
    let grid = Grid { rows: 4, columns: 12, gamma: 1.0, start: Some(START), slips: &[0] };
    grid.build(|state, cell| {
        let is_cliff = (START + 1..GOAL).contains(&cell);
        let outcome = if is_cliff { (START, -100.0) } else { (cell, -1.0) };
        (state <= START).then_some(outcome)
    })
}

/// Example 4.3. A state is the capital, and an action the stake.
fn gambler() -> Mdp {
    const GOAL: usize = 100;
    let mut edges = Vec::new();
    for capital in 1..GOAL {
        for stake in 1..=capital.min(GOAL - capital) {
            let win = (capital + stake, 0.4);
            let loss = (capital - stake, 0.6);
            for (to, probability) in [win, loss] {
                edges.push(Edge {
                    from: capital,
                    action: stake,
                    to,
                    probability,
                    reward: f64::from(to == GOAL),
                });
            }
        }
    }
    Mdp::new(1.0, None, &edges).expect("the bets are well-formed")
}

/// The slippery version: a move goes right of, left of or in its direction, each a third of the time.
fn frozen_lake(map: &str) -> Mdp {
    let side = map.split(' ').count();
    let cells = map.replace(' ', "").into_bytes();
    let grid = Grid { rows: side, columns: side, gamma: 0.99, start: Some(0), slips: &[1, 3, 0] };
    grid.build(|state, cell| {
        let is_terminal = matches!(cells[state], b'H' | b'G');
        let reward = f64::from(cells[cell] == b'G');
        (!is_terminal).then_some((cell, reward))
    })
}
