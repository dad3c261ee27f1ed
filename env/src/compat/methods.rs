//! The earlier names of methods.

use std::ops::Range;
use std::path::Path;

use super::game::Step;
use crate::clips::{Clip, ClipGenerator, LabelledClip};
use crate::data::video::{Crop, Video, VideoWriter};
use crate::data::{DigitTask, LabelSpace, Split};
use crate::error::DataError;
use crate::games::{ReplayBuffer, TimeStep};
use crate::geometry::{Point, RotatedBox};
use crate::rng::KeyedRng;

impl ClipGenerator {
    #[deprecated(note = "use `clip`")]
    pub fn take(&self, split: Split, rng: &mut KeyedRng) -> LabelledClip {
        self.clip(split, rng)
    }
}

impl Crop {
    #[deprecated(note = "use `box_in_crop`")]
    pub fn enter(&self, pose: RotatedBox) -> RotatedBox {
        self.box_in_crop(pose)
    }

    #[deprecated(note = "use `box_in_frame`")]
    pub fn leave(&self, pose: RotatedBox) -> RotatedBox {
        self.box_in_frame(pose)
    }
}

impl DigitTask {
    #[deprecated(note = "use `labels`")]
    pub fn question(self) -> LabelSpace {
        self.labels()
    }
}

impl LabelledClip {
    #[deprecated(note = "use `from_clip`")]
    pub fn of(clip: Clip, size: f32) -> Self {
        Self::from_clip(clip, size)
    }

    #[deprecated(note = "use `frame_count`")]
    pub fn count(&self) -> usize {
        self.frame_count()
    }
}

impl ReplayBuffer {
    #[deprecated(note = "use `len`")]
    pub fn held(&self) -> usize {
        self.len()
    }

    #[deprecated(note = "use `add`")]
    pub fn push(&mut self, round: &[Step]) -> Range<u64> {
        let steps: Vec<TimeStep> = round.iter().cloned().map(Step::into_time_step).collect();
        self.add(&steps)
    }

    #[deprecated(note = "use `set_action`")]
    pub fn choose(&mut self, t: u64, action: u16) {
        self.set_action(t, action);
    }
}

impl RotatedBox {
    #[deprecated(note = "use `iou`")]
    pub fn overlap(self, other: Self) -> f64 {
        self.iou(other)
    }

    #[deprecated(note = "use `transformed`")]
    pub fn seen_from(self, origin: Point, scale: f32) -> Self {
        self.transformed(origin, scale)
    }
}

impl Video {
    #[deprecated(note = "use `writer`")]
    pub fn record(&self, file: &Path, size: [usize; 2]) -> Result<VideoWriter, DataError> {
        self.writer(file, size)
    }
}
