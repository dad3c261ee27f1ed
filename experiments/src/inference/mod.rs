//! Trained trackers at work on users' videos and pictures.

mod detect;
mod long_term;
pub(crate) mod predict;
mod video;

use std::path::Path;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::geometry::{BBox, RotatedBox};
use foveate_env::rng::{Purpose, keyed_rng};
use foveate_models::nn::state_dict::{self, StateDict};
use foveate_models::policy::{Ram, TrackerNet};

pub use detect::Detection;
pub use predict::Prediction;
pub use video::{TrackOptions, TrackSummary};

use crate::config::{Architecture, Config, Settings, TaskKind};
use crate::error::{bad_input, require};
use crate::run::{Run, Weights, from_export, require_same_network};
use crate::tasks::tracking::{StepFn, TrackingModel};
use crate::train::Setup;

/// The name of the tracker that comes with the program. The preset `track-video` made it.
pub const BUILTIN: &str = "builtin";

/// The config and the weights of a run folder, or of [`BUILTIN`].
pub(crate) fn saved(source: &Path, weights: Weights) -> Result<(Config, StateDict)> {
    if source.as_os_str() == BUILTIN {
        return from_export(include_bytes!("../../weights/builtin.safetensors"));
    }
    Run::open(source)?.weights(weights)
}

enum Network {
    Ram(Box<Ram>),
    Dram(Box<TrackerNet>),
}

/// The weights of a tracking run, ready for frames of any size.
pub struct Tracker {
    settings: Settings,
    network: Network,
    run: Option<Run>,
    setup: Setup,
}

impl Tracker {
    /// Opens a run folder, or [`BUILTIN`]. The `overrides` may change keys that no weight depends on.
    pub fn open(source: &Path, weights: Weights, overrides: &[String], setup: &Setup) -> Result<Self> {
        let ((saved, weights), name) = (saved(source, weights)?, source.display().to_string());
        require!(saved.0.task == TaskKind::Track, "{name} is no run of the task `track`");
        let config = saved.with(overrides)?;
        require_same_network(&saved, &config, &name)?;
        let Config(settings) = config;
        let network = match settings.model.kind {
            Architecture::Dram => load(&settings, weights, &setup.device).map(Network::Dram),
            _ => load(&settings, weights, &setup.device).map(Network::Ram),
        };
        let network = network.map_err(|error| bad_input!("{name}: {error}"))?;
        let run = (name != BUILTIN).then(|| Run::open(source)).transpose()?;
        Ok(Self { settings, network, run, setup: setup.clone() })
    }

    fn step_fn(&self, count: usize) -> StepFn<'_> {
        match &self.network {
            Network::Ram(agent) => agent.step_fn(count, &self.setup.device),
            Network::Dram(follower) => follower.step_fn(count, &self.setup.device),
        }
    }
}

fn load<P: TrackingModel>(
    settings: &Settings,
    weights: StateDict,
    device: &Device,
) -> Result<Box<P>, state_dict::LoadError> {
    let blank = P::new(settings, settings.scene().channels, &mut keyed_rng(0, Purpose::Weights, 0), device);
    state_dict::load(blank, weights).map(Box::new)
}

/// The x, y, w and h of a pose, to a hundredth. As in OTB, the first pixel is number 1.
fn counted_from_one(pose: RotatedBox) -> [f64; 4] {
    let [x, y, width, height] = pose.bounds().map_or([f64::NAN; 4], BBox::values);
    [x + 1.0, y + 1.0, width, height].map(|value| (100.0 * value).round() / 100.0)
}
