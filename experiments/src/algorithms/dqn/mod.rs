//! One learner for the Q-network, the SARSA network and DQN (Mnih et al. 2013, 2015).

mod collector;
mod evaluator;
mod learner;
mod policy;
mod render;
#[cfg(test)]
mod tests;
mod time_limit;

pub(crate) use learner::build;
pub(crate) use time_limit::{EnvRole, TimeLimit};
