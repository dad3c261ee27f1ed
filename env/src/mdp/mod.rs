//! Finite Markov decision processes, and the tabular methods that solve them (Sutton and Barto 2018).

pub mod bandit;
mod learning;
mod named;
mod planning;
mod problem;
#[cfg(test)]
mod tests;

pub use learning::{LearnConfig, LearnResult, Method};
pub use named::NAMES;
pub use problem::{Edge, MAX_STATES, Mdp, Solution, Unsolvable};
