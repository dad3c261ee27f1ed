//! Keeps objects framed. For a clip, one pass finds them, a plan is made, and a second pass cuts it out.

mod clip;
mod live;
mod options;
mod subjects;

pub use clip::FollowSummary;
pub use live::LiveSummary;
pub use options::FollowOptions;
