//! Whole networks: they choose a gaze, an action or a label.

mod classifier;
mod dram;
mod episodes;
mod feedforward;
mod filter;
mod ram;
mod tracker;

pub use classifier::{Glances, Path, Reader, Reading, WholeImage};
pub use dram::{Dram, DramConfig};
pub use episodes::{Episodes, Steering};
pub use feedforward::{FeedForward, FeedForwardConfig};
pub use filter::{Layout, MatcherConfig};
pub use ram::{Agent, AgentConfig};
pub use tracker::{Follower, FollowerConfig, Recall, Sight};
