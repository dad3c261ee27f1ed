//! A steady clip that keeps objects framed: one pass finds them, a plan is made, and a second pass cuts it out.

mod clip;
mod options;
mod subjects;

pub use clip::FollowSummary;
pub use options::FollowOptions;
