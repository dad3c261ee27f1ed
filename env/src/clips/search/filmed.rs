//! Frames of one labelled video, each further from the first.

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::clips::studio::canvas::Canvas;
use crate::data::video::LabelledVideo;
use crate::error::DataError;
use crate::geometry::RotatedBox;
use crate::rng::KeyedRng;

/// A clip's frames lie within one of these numbers of frames from its first.
const GAPS: [usize; 3] = [15, 60, 200];

pub(super) struct Filmed<'a> {
    video: &'a LabelledVideo,
    /// Each frame's index, and its box.
    frames: Vec<(usize, RotatedBox)>,
    is_mirrored: bool,
    side: usize,
}

impl<'a> Filmed<'a> {
    pub(super) fn new(video: &'a LabelledVideo, length: usize, side: usize, rng: &mut KeyedRng) -> Self {
        let boxes = video.boxes().iter().enumerate();
        let labelled =
            Vec::from_iter(boxes.filter_map(|(index, bbox)| Some((index, RotatedBox::from((*bbox)?)))));
        let first = rng.random_range(0..labelled.len());
        let gap = GAPS[rng.random_range(0..GAPS.len())];
        let near = &labelled[first.saturating_sub(gap)..labelled.len().min(first + gap)];
        let mut frames = vec![labelled[first]];
        frames.extend((1..length).filter_map(|_| near.choose(rng)));
        frames.sort_by_key(|(index, _)| index.abs_diff(labelled[first].0));
        Self { video, frames, is_mirrored: rng.random(), side }
    }

    /// Frame `time` with its box, which is as large as the square `place`. It lies there if it `is_present`.
    pub(super) fn frame(
        &self,
        time: usize,
        mut place: RotatedBox,
        is_present: bool,
        rng: &mut KeyedRng,
    ) -> Result<(Canvas, RotatedBox), DataError> {
        let (index, truth) = self.frames[time];
        let scale = place.mean_side() / truth.mean_side();
        if !is_present {
            let axis = rng.random_range(0..2);
            let margin = truth.size[axis] * scale / 2.0;
            place.centre[axis] = if rng.random() { -margin } else { self.side as f32 + margin };
        }
        let origin = [0, 1].map(|axis| truth.centre[axis] - place.centre[axis] / scale);
        let crop = self.video.frame(index)?.padded_crop(origin, scale, self.side);
        let mut canvas = Canvas::new(crop.mirrored([self.is_mirrored, false]));
        let mut bbox = truth.transformed(origin, scale);
        if self.is_mirrored {
            bbox.centre[0] = self.side as f32 - bbox.centre[0];
        }
        canvas.mark(bbox);
        Ok((canvas, bbox))
    }
}
