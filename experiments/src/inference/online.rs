//! Follows objects through frames that arrive one at a time, as from a camera.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::data::video::Frame;
use foveate_env::geometry::{BBox, RotatedBox};
use rayon::prelude::*;

use super::long_term::LongTermTracker;
use super::tracker::{Model, Network, SceneModel, Tracker};
use crate::error::require;
use crate::tasks::images::upload_images;
use crate::tasks::video::{Observation, VideoTrack, update_tracks};

/// The number of an object in an [`OnlineTracker`]. They count from 1, and none is used twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TrackId(pub u32);

impl fmt::Display for TrackId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Where an object is in one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TrackResult {
    /// The object.
    pub id: TrackId,
    /// Upright, with pixels counted from 0. That of a lost object is a guess.
    pub bbox: BBox,
    /// How far the object has turned since its first frame: clockwise, in radians. It is 0 unless the tracker turns.
    pub angle: f32,
    /// How well the box matches the object, from 0 to 1. It is NaN without a correlation filter.
    pub score: f32,
    /// Whether the object seems to be hidden or gone.
    pub lost: bool,
}

type UpdateFn = Box<dyn FnMut(&Frame) -> Observation + Send + Sync>;

/// What a [`Model`] of the same name keeps of an object.
enum State {
    Scene(UpdateFn),
    Video(Box<VideoTrack>),
}

struct Track {
    state: State,
    last_box: BBox,
}

/// Any number of objects in one video. It owns its weights, and nothing in it grows with the video.
pub struct OnlineTracker {
    model: Model,
    device: Device,
    tracks: BTreeMap<TrackId, Track>,
    last_id: u32,
    frame_size: [usize; 2],
}

impl Tracker {
    /// A tracker without objects yet.
    pub fn start(&self) -> OnlineTracker {
        OnlineTracker {
            model: self.model.clone(),
            device: self.setup.device.clone(),
            tracks: BTreeMap::new(),
            last_id: 0,
            frame_size: [0; 2],
        }
    }
}

impl OnlineTracker {
    /// The most objects that it follows at a time.
    pub const MAX_OBJECTS: usize = 256;

    /// Starts to follow the object in `bbox`, whose pixels count from 0. The next update takes the frame after this one.
    pub fn add(&mut self, frame: &Frame, bbox: BBox) -> Result<TrackId> {
        require!(self.tracks.len() < Self::MAX_OBJECTS, "it follows at most {} objects", Self::MAX_OBJECTS);
        self.require_size(frame)?;
        let [width, height] = frame.size();
        let [_, _, box_width, box_height] = bbox.values();
        require!(box_width.min(box_height) >= 1.0, "it must be at least a pixel wide and high");
        let first_box = RotatedBox::from(bbox);
        let fits = |axis: usize, side: usize| {
            (0.0..=side as f32).contains(&first_box.centre[axis]) && first_box.size[axis] <= 2.0 * side as f32
        };
        require!(
            fits(0, width) && fits(1, height),
            "it lies outside the {width}×{height} frame, for the most part"
        );

        let state = match &self.model {
            Model::Scene(model) => {
                let mut update = update_fn(model, first_box, self.device.clone());
                update(frame);
                State::Scene(update)
            }
            Model::Video(agent, network) => {
                State::Video(Box::new(VideoTrack::new(agent, network, frame, first_box)))
            }
        };
        self.frame_size = frame.size();
        self.last_id += 1;
        self.tracks.insert(TrackId(self.last_id), Track { state, last_box: bbox });
        Ok(TrackId(self.last_id))
    }

    /// Stops following an object. Returns whether it was followed.
    pub fn remove(&mut self, id: TrackId) -> bool {
        self.tracks.remove(&id).is_some()
    }

    /// Finds each object in the next frame. The results are in the order of their ids.
    pub fn update(&mut self, frame: &Frame) -> Result<Vec<TrackResult>> {
        self.require_size(frame)?;
        let (mut scene_tracks, mut video_tracks) = (Vec::new(), Vec::new());
        for track in self.tracks.values_mut() {
            match &mut track.state {
                State::Scene(update) => scene_tracks.push(update),
                State::Video(track) => video_tracks.push(&mut **track),
            }
        }
        let observations = match &self.model {
            Model::Scene(_) => scene_tracks.into_par_iter().map(|update| update(frame)).collect(),
            Model::Video(agent, network) => update_tracks(agent, network, frame, video_tracks),
        };
        let result = |((&id, track), Observation { bbox, score, lost }): ((&TrackId, &mut Track), _)| {
            let bounds = bbox.bounds();
            track.last_box = bounds.unwrap_or(track.last_box);
            TrackResult { id, bbox: track.last_box, angle: bbox.angle, score, lost: lost || bounds.is_none() }
        };
        Ok(self.tracks.iter_mut().zip(observations).map(result).collect())
    }

    pub(super) fn has_scores(&self) -> bool {
        !matches!(&self.model, Model::Scene(model) if !model.config.has_correlation_filter())
    }

    fn require_size(&self, frame: &Frame) -> Result<()> {
        let [[width, height], [first_width, first_height]] = [frame.size(), self.frame_size];
        require!(
            self.tracks.is_empty() || frame.size() == self.frame_size,
            "the frame is {width}×{height}, but the objects were given in one of {first_width}×{first_height}"
        );
        Ok(())
    }
}

/// Each frame is scaled into the network's field, unless a correlation filter looks around its gaze.
fn update_fn(SceneModel { config, network }: &SceneModel, first_box: RotatedBox, device: Device) -> UpdateFn {
    if let Network::Tracker(network) = network
        && config.has_correlation_filter()
    {
        let mut tracker = LongTermTracker::new(*network.clone(), first_box, device);
        return Box::new(move |frame| tracker.update(frame));
    }
    let shape = config.scene.shape;
    let mut step = network.step_fn(1, &device);
    let mut gaze = first_box;
    Box::new(move |frame| {
        let mut crop = frame.fitted(shape);
        let image = upload_images(std::mem::take(&mut crop.pixels), shape, &device);
        let output = &step(image, &[crop.box_in_crop(gaze)])[0];
        gaze = crop.box_in_frame(output.next_gaze);
        Observation { bbox: crop.box_in_frame(output.bbox), score: f32::NAN, lost: false }
    })
}
