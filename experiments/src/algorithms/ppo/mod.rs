//! The on-policy learner: an actor-critic with GAE, which clipping and epochs make PPO (Schulman et al. 2017).
//!
//! It departs from Stable-Baselines3's in little: its layers have ReLUs and uniform weights, advantages are normalised over a whole
//! rollout and not in each minibatch, and continuous actions are drawn in `[-1, 1]` and then rescaled.

mod actor;
mod collector;
mod learner;
mod minibatch;
mod network;
mod objective;
mod player;
mod rollout;
mod sensor;
#[cfg(test)]
mod tests;

pub(crate) use learner::build;
pub(crate) use player::player;
