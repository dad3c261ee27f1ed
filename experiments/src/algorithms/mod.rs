//! Learning algorithms, and the parts that several tasks share.

pub(crate) mod dqn;
pub(crate) mod episode_buffer;
pub(crate) mod gaze;
