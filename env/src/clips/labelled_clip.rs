//! A clip with a box and a class for each object.

use super::world::{Clip, Frames};
use crate::geometry::RotatedBox;

/// One episode with its ground truth, which gives the loss and the score. The agent never sees that.
#[derive(Clone, Debug, PartialEq)]
pub struct LabelledClip {
    /// The ground-truth boxes, as `[objects][frames]`.
    pub paths: Vec<Vec<RotatedBox>>,
    /// The class of each object.
    pub classes: Vec<usize>,
    /// The observations.
    pub frames: Frames,
}

impl LabelledClip {
    /// Gives the point target of `clip` a square box of `size` pixels, and class 0.
    pub fn from_clip(clip: Clip, size: f32) -> Self {
        let boxes = clip.path.into_iter().map(|point| RotatedBox::square(point, size)).collect();
        Self { paths: vec![boxes], classes: vec![0], frames: clip.frames }
    }

    /// The number of frames.
    pub fn frame_count(&self) -> usize {
        self.paths[0].len()
    }
}
