//! Follows objects through frames that arrive one at a time, as from a camera.

use std::fmt;
use std::sync::Arc;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::data::video::Frame;
use foveate_env::geometry::{BBox, RotatedBox};
use foveate_models::networks::VideoNet;
use foveate_models::ops::Kernels;
use rayon::prelude::*;

use super::matching::MatchingTrack;
use super::tracker::{Model, Network, SceneModel, Tracker};
use crate::error::require;
use crate::tasks::images::upload_images;
use crate::tracker::{Observation, TrackStatus, Tracking, VideoAgent, VideoTrack};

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
}

type UpdateFn = Box<dyn FnMut(&Frame) -> Observation + Send + Sync>;

/// The tracks of one kind of model, in the order in which they were added.
trait Tracks: Send + Sync {
    fn add(&mut self, frame: &Frame, first_box: RotatedBox);
    fn remove(&mut self, index: usize);
    fn update(&mut self, frame: &Frame) -> Vec<Observation>;
}

struct VideoTracks {
    agent: Arc<VideoAgent>,
    network: Arc<VideoNet>,
    tracks: Vec<VideoTrack>,
}

impl Tracks for VideoTracks {
    fn add(&mut self, frame: &Frame, first_box: RotatedBox) {
        self.tracks.push(Tracking::new(&self.agent, &self.network).start(frame, first_box));
    }

    fn remove(&mut self, index: usize) {
        self.tracks.remove(index);
    }

    fn update(&mut self, frame: &Frame) -> Vec<Observation> {
        Tracking::new(&self.agent, &self.network).update(frame, &mut self.tracks)
    }
}

struct SceneTracks {
    model: Box<SceneModel>,
    device: Device,
    tracks: Vec<UpdateFn>,
}

impl Tracks for SceneTracks {
    fn add(&mut self, frame: &Frame, first_box: RotatedBox) {
        let mut update = update_fn(&self.model, first_box, self.device.clone());
        update(frame);
        self.tracks.push(update);
    }

    fn remove(&mut self, index: usize) {
        drop(self.tracks.remove(index));
    }

    fn update(&mut self, frame: &Frame) -> Vec<Observation> {
        let kernels = Kernels::current();
        self.tracks.par_iter_mut().map(|update| kernels.scope(|| update(frame))).collect()
    }
}

/// Any number of objects in one video. It owns its weights, and nothing in it grows with the video.
pub struct OnlineTracker {
    tracks: Box<dyn Tracks>,
    /// The id and the last box of each track.
    objects: Vec<(TrackId, BBox)>,
    kernels: Kernels,
    pub(super) has_scores: bool,
    last_id: u32,
    frame_size: [usize; 2],
}

impl Tracker {
    /// A tracker without objects yet.
    pub fn start(&self) -> OnlineTracker {
        let device = self.setup.device.clone();
        OnlineTracker {
            tracks: match self.model.clone() {
                Model::Scene(model) => Box::new(SceneTracks { model, device, tracks: Vec::new() }),
                Model::Video(agent, network) => Box::new(VideoTracks { agent, network, tracks: Vec::new() }),
            },
            objects: Vec::new(),
            kernels: self.kernels,
            has_scores: !matches!(&self.model, Model::Scene(model) if !model.config.has_correlation_filter()),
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
        require!(self.objects.len() < Self::MAX_OBJECTS, "it follows at most {} objects", Self::MAX_OBJECTS);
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

        self.kernels.scope(|| self.tracks.add(frame, first_box));
        self.frame_size = frame.size();
        self.last_id += 1;
        self.objects.push((TrackId(self.last_id), bbox));
        Ok(TrackId(self.last_id))
    }

    /// Stops following an object. Returns whether it was followed.
    pub fn remove(&mut self, id: TrackId) -> bool {
        let Some(index) = self.objects.iter().position(|&(own, _)| own == id) else { return false };
        self.objects.remove(index);
        self.tracks.remove(index);
        true
    }

    /// Finds each object in the next frame. The results are in the order of their ids.
    pub fn update(&mut self, frame: &Frame) -> Result<Vec<TrackResult>> {
        self.require_size(frame)?;
        let observations = self.kernels.scope(|| self.tracks.update(frame));
        let result = |((id, last_box), Observation { bbox, score, status }): (&mut (TrackId, BBox), _)| {
            let bounds = bbox.bounds();
            *last_box = bounds.unwrap_or(*last_box);
            let status = if bounds.is_some() { status } else { TrackStatus::Hidden };
            TrackResult { id: *id, bbox: *last_box, angle: bbox.angle, score, lost: status.is_lost(), status }
        };
        Ok(self.objects.iter_mut().zip(observations).map(result).collect())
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

/// Each frame is scaled into the network's field, unless a correlation filter looks around its gaze.
fn update_fn(SceneModel { config, network }: &SceneModel, first_box: RotatedBox, device: Device) -> UpdateFn {
    if let Network::Tracker(network) = network
        && config.has_correlation_filter()
    {
        let mut tracker = MatchingTrack::new(*network.clone(), first_box, device);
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
        Observation { bbox: crop.box_in_frame(output.bbox), score: f32::NAN, status: TrackStatus::Held }
    })
}
