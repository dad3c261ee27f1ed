//! An episode, recorded to be drawn.

use foveate_env::geometry::{FrameShape, RotatedBox};
use foveate_models::sensor::Retina;

pub(crate) struct EpisodeVideo {
    pub(crate) shape: FrameShape,
    pub(crate) retina: Option<Retina>,
    pub(crate) frames: Vec<VideoFrame>,
    /// How it ended, in words.
    pub(crate) note: String,
}

pub(crate) struct VideoFrame {
    pub(crate) image: Vec<f32>,
    pub(crate) gaze: [f32; 2],
    /// Digits, `/` and `-`: the score so far, or the current prediction.
    pub(crate) caption: String,
    pub(crate) success: bool,
    pub(crate) tracker: Option<TrackerView>,
}

/// What an agent with an affine sensor made of a frame.
#[derive(Clone)]
pub(crate) struct TrackerView {
    /// One for each object.
    pub(crate) boxes: Vec<RotatedBox>,
    /// What it saw of the first.
    pub(crate) patches: Vec<f32>,
}
