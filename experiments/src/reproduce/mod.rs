//! Published tables beside ours.

pub mod catch;
pub mod cost;
pub mod papers;
pub mod tracking;
