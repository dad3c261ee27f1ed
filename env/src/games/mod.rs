//! Environments that react to actions, and what a learner needs to play them.

pub mod catch;
mod env;
mod error;
mod exploration;
pub mod forage;
mod gym;
mod replay;
#[cfg(test)]
mod tests;
mod vec_env;

pub use env::{Env, EnvSpec, ObsDtype, RenderFrame, ScriptedPolicy, StepType, TimeStep};
pub use error::GymError;
pub use exploration::{Exploration, draw};
pub use gym::{Gym, GymOptions};
pub use replay::{ReplayBuffer, Transition};
pub use vec_env::{EnvCommand, SyncVecEnv, VecEnv};
