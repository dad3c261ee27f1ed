//! An episode, recorded to be drawn.

use std::sync::Arc;

use foveate_env::data::video::Frame;
use foveate_env::geometry::{FrameShape, RotatedBox};
use foveate_models::sensor::Retina;

/// The most frames of an episode that are drawn.
pub(crate) const MAX_FRAMES: usize = 200;
/// The side of the largest picture that is drawn of a scene.
pub(crate) const MAX_SIDE: usize = 240;

pub struct EpisodeVideo {
    /// The shape of the scene.
    pub(crate) shape: FrameShape,
    pub(crate) retina: Option<Retina>,
    pub(crate) frames: Vec<VideoFrame>,
    /// How it ended, in words.
    pub(crate) note: String,
}

pub(crate) struct VideoFrame {
    pub(crate) image: Image,
    pub(crate) gaze: [f32; 2],
    /// Digits, `/` and `-`: the score so far, or the current prediction.
    pub(crate) caption: String,
    pub(crate) success: bool,
    pub(crate) tracker: Option<TrackerView>,
}

/// A picture of a scene.
#[derive(Clone)]
pub struct Image {
    pub(crate) shape: FrameShape,
    /// Shared, since a classifier sees one picture in every frame.
    pub(crate) pixels: Arc<[f32]>,
}

impl Image {
    pub(crate) fn thumbnail(frame: &Frame) -> Self {
        let size = frame.size();
        let [width, height] = size.map(|side| (side * MAX_SIDE).div_ceil(size[0].max(size[1])));
        let pixels = frame.resized_crop(frame.bounds(), [width, height]).to_planes();
        Self { shape: FrameShape { channels: 3, height, width }, pixels: pixels.into() }
    }

    /// With every n-th pixel of a large scene, so that a long episode of them fits the memory.
    pub(crate) fn subsampled(scene: FrameShape, pixels: &[f32]) -> Self {
        let stride = scene.height.max(scene.width).div_ceil(MAX_SIDE);
        let planes = pixels.chunks(scene.height * scene.width);
        let rows = planes.flat_map(|plane| plane.chunks(scene.width).step_by(stride));
        Self {
            shape: FrameShape {
                height: scene.height.div_ceil(stride),
                width: scene.width.div_ceil(stride),
                ..scene
            },
            pixels: rows.flat_map(|row| row.iter().step_by(stride)).copied().collect(),
        }
    }
}

/// What a tracker or a player made of a frame.
#[derive(Clone)]
pub(crate) struct TrackerView {
    /// One for each object, if it has an affine sensor; or a player's squares.
    pub(crate) boxes: Vec<RotatedBox>,
    /// What it saw of the first.
    pub(crate) patches: Vec<f32>,
}
