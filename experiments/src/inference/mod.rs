//! Trained networks at work on users' videos and pictures.

mod classification;
mod classifier;
mod detect;
mod first_box;
mod image_files;
mod long_term;
mod predict;
mod tracker;
mod video;

pub use classification::Classification;
pub use classifier::Classifier;
pub use detect::Detection;
pub use image_files::{ImageResults, UnreadableImage};
pub use predict::{PredictOptions, Prediction};
pub use tracker::{BUILTIN, Tracker};
pub use video::{TrackOptions, TrackSummary};
