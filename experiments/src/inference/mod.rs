//! Trained networks at work on users' videos, pictures and games.

mod by_detection;
mod classification;
mod classifier;
mod controller;
mod detector;
mod drawings;
mod first_box;
mod grid;
mod image_files;
mod key_frames;
mod live_tracks;
mod matching;
mod online;
mod overlay;
mod play;
mod predict;
mod review;
mod row_file;
mod smoothing;
mod track_files;
mod track_guards;
mod track_options;
mod track_report;
mod tracker;
mod tracks;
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

pub(crate) use key_frames::{KeyFrameTracker, Prompts};
pub(crate) use overlay::COLOURS;
pub(crate) use track_files::TrackFiles;
pub(crate) use track_guards::input_files;
pub(crate) use tracks::Tracks;
