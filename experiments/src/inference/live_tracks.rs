//! The state of the objects that are being followed, for each kind of model.

use std::sync::Arc;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::data::video::Frame;
use foveate_env::geometry::{Point, RotatedBox, ViewChange};
use foveate_models::networks::VideoNet;
use foveate_models::ops::Kernels;
use rayon::prelude::*;

use super::matching::MatchingTrack;
use super::tracker::{Model, Network, SceneModel};
use crate::error::bad_input;
use crate::tasks::images::upload_images;
use crate::tracker::{Observation, SavedTrack, TrackStatus, Tracking, VideoAgent, VideoTrack};

type UpdateFn = Box<dyn FnMut(&Frame) -> Observation + Send + Sync>;

/// The tracks of one kind of model, in the order in which they were added.
pub(super) trait LiveTracks: Send + Sync {
    fn add(&mut self, frame: &Frame, first_box: RotatedBox);
    fn remove(&mut self, index: usize);
    /// The track that was added last takes the place of another.
    fn replace(&mut self, index: usize);
    fn update(&mut self, frame: &Frame, told: ViewChange) -> Vec<Observation>;

    /// How far the scene moved through the frame in the last update, if the model measures that.
    fn scene_shift(&self) -> Option<Point> {
        None
    }

    fn save(&self) -> Result<Vec<SavedTrack>> {
        Err(bad_input!("only `builtin`, `pretrained` and runs of `video` can save their state"))
    }

    fn restore(&mut self, _saved: Vec<SavedTrack>) -> Result<()> {
        self.save().map(drop)
    }
}

struct VideoTracks {
    agent: Arc<VideoAgent>,
    network: Arc<VideoNet>,
    tracks: Vec<VideoTrack>,
}

impl LiveTracks for VideoTracks {
    fn add(&mut self, frame: &Frame, first_box: RotatedBox) {
        self.tracks.push(Tracking::new(&self.agent, &self.network).start(frame, first_box));
    }

    fn remove(&mut self, index: usize) {
        self.tracks.remove(index);
    }

    fn replace(&mut self, index: usize) {
        self.tracks.swap_remove(index);
    }

    fn update(&mut self, frame: &Frame, told: ViewChange) -> Vec<Observation> {
        Tracking::new(&self.agent, &self.network).update(frame, told, &mut self.tracks)
    }

    fn scene_shift(&self) -> Option<Point> {
        self.tracks.first().map(VideoTrack::scene_shift)
    }

    fn save(&self) -> Result<Vec<SavedTrack>> {
        Ok(self.tracks.iter().map(SavedTrack::of).collect())
    }

    fn restore(&mut self, saved: Vec<SavedTrack>) -> Result<()> {
        let tracking = Tracking::new(&self.agent, &self.network);
        self.tracks = saved.into_iter().map(|track| track.restore(tracking)).collect::<Result<_>>()?;
        Ok(())
    }
}

struct SceneTracks {
    model: Box<SceneModel>,
    device: Device,
    tracks: Vec<UpdateFn>,
}

impl LiveTracks for SceneTracks {
    fn add(&mut self, frame: &Frame, first_box: RotatedBox) {
        let mut update = update_fn(&self.model, first_box, self.device.clone());
        update(frame);
        self.tracks.push(update);
    }

    fn remove(&mut self, index: usize) {
        drop(self.tracks.remove(index));
    }

    fn replace(&mut self, index: usize) {
        drop(self.tracks.swap_remove(index));
    }

    fn update(&mut self, frame: &Frame, _: ViewChange) -> Vec<Observation> {
        let kernels = Kernels::current();
        self.tracks.par_iter_mut().map(|update| kernels.scope(|| update(frame))).collect()
    }
}

/// Those of `model`, without any object yet.
pub(super) fn live_tracks(model: Model, device: Device) -> Box<dyn LiveTracks> {
    match model {
        Model::Scene(model) => Box::new(SceneTracks { model, device, tracks: Vec::new() }),
        Model::Video(agent, network) => Box::new(VideoTracks { agent, network, tracks: Vec::new() }),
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
