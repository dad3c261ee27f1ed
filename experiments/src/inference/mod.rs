//! Trained networks at work on users' videos, pictures and games.

mod classification;
mod classifier;
mod controller;
mod detector;
mod drawings;
mod first_box;
mod grid;
mod image_files;
mod matching;
mod online;
mod play;
mod predict;
mod review;
mod row_file;
mod track_files;
mod track_options;
mod tracker;
mod video;

pub use crate::tracker::TrackStatus;
pub use classification::Classification;
pub use classifier::Classifier;
pub use controller::Controller;
pub use detector::{DetectOptions, Detection, DetectionRow, Detector, Example};
pub use grid::write_frame_with_grid;
pub use image_files::{ImageResults, UnreadableImage};
pub use online::{OnlineTracker, TrackId, TrackResult};
pub use play::PlayedEpisode;
pub use predict::{PredictOptions, Prediction};
pub use review::ReviewSpan;
pub use track_options::TrackOptions;
pub use tracker::{BUILTIN, PRETRAINED, Tracker};
pub use video::TrackSummary;
