//! Published tables beside ours.

pub mod cost;
pub mod papers;
pub mod tracking;
