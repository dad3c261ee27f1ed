//! Learning algorithms, and the parts that several tasks share.

pub(crate) mod dqn;
pub(crate) mod episode_buffer;
pub(crate) mod games;
pub(crate) mod gaze;
pub(crate) mod ppo;
