//! A tracked video, recorded to be drawn.

use foveate_env::data::video::Frame;
use foveate_env::geometry::{BBox, RotatedBox};
use foveate_models::sensor::{Pooling, Retina};

use crate::report::{EpisodeVideo, Image, TrackerView, VideoFrame};
use crate::tracker::{Observation, SearchRegion, TrackerConfig};

/// The frames of a video that a report shows.
pub(super) const DRAWN_FRAMES: usize = 60;
/// The side at which a search region is drawn.
const PATCH: usize = 96;

#[derive(Default)]
pub(super) struct Recorder {
    frames: Vec<VideoFrame>,
    hits: usize,
}

impl Recorder {
    /// A frame is a hit if half of the box is right, or if an object that is not there is lost.
    pub(super) fn add(
        &mut self,
        config: &TrackerConfig,
        frame: &Frame,
        seen: &Observation,
        truth: Option<BBox>,
    ) {
        let success =
            truth.map_or(seen.status.is_lost(), |truth| seen.bbox.iou(RotatedBox::from(truth)) >= 0.5);
        self.hits += usize::from(success);
        let image = Image::thumbnail(frame);
        let scale = image.shape.width as f32 / frame.size()[0] as f32;
        let span = config.network.span * PATCH as f32 / config.patch as f32;
        let view = TrackerView {
            boxes: vec![seen.bbox.transformed([0.0; 2], scale)],
            patches: SearchRegion::around(seen.bbox, span, PATCH).crop(frame).to_planes(),
        };
        let caption = format!("{}/{}", self.hits, self.frames.len() + 1);
        self.frames.push(VideoFrame { image, gaze: [0.0; 2], caption, success, tracker: Some(view) });
    }

    pub(super) fn finish(self, name: &str) -> EpisodeVideo {
        EpisodeVideo {
            shape: self.frames[0].image.shape,
            retina: Some(Retina { patch: PATCH, scales: 1, pooling: Pooling::Mean }),
            note: format!("held {} of {} frames of {name}", self.hits, self.frames.len()),
            frames: self.frames,
        }
    }
}
