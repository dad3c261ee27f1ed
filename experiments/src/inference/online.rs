//! Follows objects through frames that arrive one at a time, as from a camera.

use std::fmt;

use anyhow::{Context, Result};
use foveate_env::data::video::Frame;
use foveate_env::geometry::{BBox, Point, RotatedBox, ViewChange};
use foveate_models::ops::Kernels;
use serde::{Deserialize, Serialize};

use super::live_tracks::{LiveTracks, live_tracks};
use super::tracker::Tracker;
use crate::error::{bad_input, require};
use crate::tracker::{Observation, SavedTrack, TrackStatus};

const MAX_SHIFT: f32 = 1e6;

/// The number of an object in an [`OnlineTracker`]. They count from 1, and none is used twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TrackId(pub u32);

impl fmt::Display for TrackId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Where an object is in one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrackResult {
    /// The object.
    pub id: TrackId,
    /// Upright, with pixels counted from 0. That of a lost object is a guess.
    pub bbox: BBox,
    /// How far the object has turned since its first frame: clockwise, in radians. It is 0 unless the tracker turns.
    pub angle: f32,
    /// From 0 to 1: for a run of `video`, the probability that the box is on the object. It is NaN if the tracker has none.
    pub score: f32,
    /// Whether the object seems to be hidden or gone.
    pub lost: bool,
    /// Whether the object is held, and if it is lost, why.
    pub status: TrackStatus,
    /// How far the scene has moved through the frame since the last one, in pixels: as it was told, or else measured.
    pub shift: Point,
}

impl TrackResult {
    /// That of the frame in which the box was given.
    pub fn given(id: TrackId, bbox: BBox) -> Self {
        Self { id, bbox, angle: 0.0, score: 1.0, lost: false, status: TrackStatus::Held, shift: [0.0; 2] }
    }
}

/// Any number of objects in one video. It owns its weights, and nothing in it grows with the video.
pub struct OnlineTracker {
    tracks: Box<dyn LiveTracks>,
    /// The id and the last box of each track.
    objects: Vec<(TrackId, BBox)>,
    kernels: Kernels,
    pub(super) has_scores: bool,
    last_id: u32,
    frame_size: [usize; 2],
    /// That of its [`Tracker`].
    fingerprint: u64,
}

/// All of an [`OnlineTracker`] but its weights.
#[derive(Serialize, Deserialize)]
struct State {
    fingerprint: u64,
    tracks: Vec<SavedTrack>,
    objects: Vec<(TrackId, BBox)>,
    last_id: u32,
    frame_size: [usize; 2],
}

impl Tracker {
    /// A tracker without objects yet.
    pub fn start(&self) -> OnlineTracker {
        OnlineTracker {
            tracks: live_tracks(self.model.clone(), self.setup.device.clone()),
            objects: Vec::new(),
            kernels: self.kernels,
            has_scores: self.has_scores(),
            last_id: 0,
            frame_size: [0; 2],
            fingerprint: self.fingerprint,
        }
    }

    /// Goes on from a `state` that [`OnlineTracker::save`] gave, with the same weights and settings.
    pub fn restore(&self, state: &[u8]) -> Result<OnlineTracker> {
        let State { fingerprint, tracks, objects, last_id, frame_size } =
            ciborium::from_reader(state).map_err(|error| bad_input!("it is no tracker's state: {error}"))?;
        require!(
            fingerprint == self.fingerprint && tracks.len() == objects.len(),
            "the state is that of a tracker with other weights or settings"
        );
        let mut online = OnlineTracker { objects, last_id, frame_size, ..self.start() };
        self.kernels.scope(|| online.tracks.restore(tracks)).context("the state")?;
        Ok(online)
    }
}

impl OnlineTracker {
    /// The most objects that it follows at a time.
    pub const MAX_OBJECTS: usize = 256;

    /// Starts to follow the object in `bbox`, whose pixels count from 0. The next update takes the frame after this one.
    pub fn add(&mut self, frame: &Frame, bbox: BBox) -> Result<TrackId> {
        require!(self.objects.len() < Self::MAX_OBJECTS, "it follows at most {} objects", Self::MAX_OBJECTS);
        self.require_size(frame)?;
        require_box_in_frame(bbox, frame.size())?;
        self.kernels.scope(|| self.tracks.add(frame, bbox.into()));
        self.frame_size = frame.size();
        self.last_id += 1;
        self.objects.push((TrackId(self.last_id), bbox));
        Ok(TrackId(self.last_id))
    }

    /// Starts an object anew from `bbox` in the `frame` of the last update. It keeps its id.
    pub fn correct(&mut self, id: TrackId, frame: &Frame, bbox: BBox) -> Result<()> {
        let index = self.index_of(id).ok_or_else(|| bad_input!("no object has the id {id}"))?;
        self.require_size(frame)?;
        require_box_in_frame(bbox, frame.size())?;
        self.kernels.scope(|| self.tracks.add(frame, bbox.into()));
        self.tracks.replace(index);
        self.objects[index].1 = bbox;
        Ok(())
    }

    /// Stops following an object. Returns whether it was followed.
    pub fn remove(&mut self, id: TrackId) -> bool {
        let Some(index) = self.index_of(id) else { return false };
        self.objects.remove(index);
        self.tracks.remove(index);
        true
    }

    /// Finds each object in the next frame. The results are in the order of their ids.
    pub fn update(&mut self, frame: &Frame) -> Result<Vec<TrackResult>> {
        self.step(frame, None)
    }

    /// As [`update`](Self::update), for a camera that knows its own motion since the last frame, in pixels.
    ///
    /// Runs of the task `track` make no use of that motion.
    pub fn update_after(&mut self, frame: &Frame, change: ViewChange) -> Result<Vec<TrackResult>> {
        let ViewChange { shift, zoom } = change;
        require!(
            shift.iter().all(|pixels| pixels.abs() <= MAX_SHIFT),
            "the camera's shift must be finite and at most {MAX_SHIFT} pixels, and is {shift:?}"
        );
        require!((0.1..=10.0).contains(&zoom), "the camera's zoom must be from 0.1 to 10, and is {zoom}");
        self.step(frame, Some(change))
    }

    fn step(&mut self, frame: &Frame, told: Option<ViewChange>) -> Result<Vec<TrackResult>> {
        self.require_size(frame)?;
        let observations = self.kernels.scope(|| self.tracks.update(frame, told.unwrap_or(ViewChange::NONE)));
        let shift = told.map(|change| change.shift).or(self.tracks.scene_shift()).unwrap_or_default();
        let result = |((id, last_box), Observation { bbox, score, status }): (&mut (TrackId, BBox), _)| {
            let bounds = bbox.bounds();
            *last_box = bounds.unwrap_or(*last_box);
            let status = if bounds.is_some() { status } else { TrackStatus::Hidden };
            TrackResult {
                id: *id,
                bbox: *last_box,
                angle: bbox.angle,
                score,
                lost: status.is_lost(),
                status,
                shift,
            }
        };
        Ok(self.objects.iter_mut().zip(observations).map(result).collect())
    }

    /// All that it knows of its objects, for [`Tracker::restore`]. The weights are not in it.
    pub fn save(&self) -> Result<Vec<u8>> {
        let Self { fingerprint, last_id, frame_size, .. } = *self;
        let (tracks, objects) = (self.kernels.scope(|| self.tracks.save())?, self.objects.clone());
        let mut bytes = Vec::new();
        ciborium::into_writer(&State { fingerprint, tracks, objects, last_id, frame_size }, &mut bytes)?;
        Ok(bytes)
    }

    fn index_of(&self, id: TrackId) -> Option<usize> {
        self.objects.iter().position(|&(own, _)| own == id)
    }

    fn require_size(&self, frame: &Frame) -> Result<()> {
        let [[width, height], [first_width, first_height]] = [frame.size(), self.frame_size];
        require!(
            self.objects.is_empty() || frame.size() == self.frame_size,
            "the frame is {width}×{height}, but the objects were given in one of {first_width}×{first_height}"
        );
        Ok(())
    }
}

/// Refuses a box that no track can start from, in a frame of this size.
pub(super) fn require_box_in_frame(bbox: BBox, [width, height]: [usize; 2]) -> Result<()> {
    let [_, _, box_width, box_height] = bbox.values();
    require!(box_width.min(box_height) >= 1.0, "it must be at least a pixel wide and high");
    let RotatedBox { centre, size, .. } = bbox.into();
    let fits = |axis: usize, side: usize| {
        (0.0..=side as f32).contains(&centre[axis]) && size[axis] <= 2.0 * side as f32
    };
    require!(
        fits(0, width) && fits(1, height),
        "it lies outside the {width}×{height} frame, for the most part"
    );
    Ok(())
}
