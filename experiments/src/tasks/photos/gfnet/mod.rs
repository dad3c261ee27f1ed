//! The agent of runs from format 2, after GFNet (Wang et al. 2020): it samples its gazes, and learns them by REINFORCE.

mod agent;
mod gaze;
mod objective;
mod photo;

pub(super) use agent::GfNetAgent;
