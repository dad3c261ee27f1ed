//! Trained networks at work on users' videos and pictures.

mod classifier;
mod detect;
mod first_box;
mod image_files;
mod long_term;
mod predict;
mod tracker;
mod video;

pub use classifier::{Classification, Classifier};
pub use detect::Detection;
pub use image_files::{ImageResults, UnreadableImage};
pub use predict::{PredictOptions, Prediction};
pub use tracker::{BUILTIN, Tracker};
pub use video::{TrackOptions, TrackSummary};
