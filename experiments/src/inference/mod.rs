//! Trained networks at work on users' videos and pictures.

mod detect;
mod long_term;
mod predict;
mod tracker;
mod video;

pub use detect::Detection;
pub use predict::Prediction;
pub use tracker::{BUILTIN, Tracker};
pub use video::{TrackOptions, TrackSummary};
