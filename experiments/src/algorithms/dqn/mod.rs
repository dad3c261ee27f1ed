//! One learner for the Q-network, the SARSA network and DQN (Mnih et al. 2013, 2015).

mod collector;
#[cfg(feature = "wgpu")]
mod device_frames;
mod learner;
mod objective;
mod policy;
#[cfg(test)]
mod tests;

pub(crate) use learner::build;
pub(crate) use policy::player;
