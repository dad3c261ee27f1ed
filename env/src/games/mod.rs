//! Environments that react to actions, and the parts that agents need to learn in them.

pub mod catch;
mod env;
mod error;
mod exploration;
pub mod forage;
mod gym;
mod pool;
mod replay;
mod running_stats;
pub mod search;
mod spaces;
mod strokes;
#[cfg(test)]
pub(crate) mod tests;
mod transform;
mod vec_env;
pub mod watch;

pub use env::{Env, RenderFrame, ScriptedPolicy, StepType, TimeStep};
pub use error::GymError;
pub use exploration::{Exploration, sample_categorical};
pub use gym::{Gym, GymOptions};
pub use pool::VecEnvPool;
pub use replay::{ReplayBuffer, Transition};
pub use running_stats::RunningMeanStd;
pub use spaces::{Action, ActionSpace, EnvSpec, ObsDtype};
pub use transform::ObsTransform;
pub use vec_env::{EnvCommand, SyncVecEnv, VecEnv};
