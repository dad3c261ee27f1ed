//! Tracking from key frames.
//!
//! An object's [prompts] cut the video into [spans](span). A [pass] tracks from each box into the spans on both its
//! sides, and depends on nothing else, so a [cache] can keep it. Then the passes of each span are [joined](join).

mod cache;
mod doubts;
mod join;
mod pass;
mod prompts;
mod rivals;
mod span;
mod sweep;
mod tracker;

pub(crate) use prompts::Prompts;
pub(crate) use tracker::KeyFrameTracker;
