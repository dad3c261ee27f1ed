//! A trained tracker.

use std::path::Path;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::geometry::BBox;
use foveate_env::rng::{Purpose, keyed_rng};
use foveate_models::nn::state_dict::load;
use foveate_models::policy::{Ram, TrackerNet};

use crate::config::{BUILTIN_NAME, ClipSourceConfig, Config, TaskConfig, TrackConfig, TrackModel, Usage};
use crate::error::bad_input;
use crate::run::{Run, Weights, load_model, require_same_network};
use crate::tasks::tracking::{StepFn, TrackingModel};
use crate::train::Setup;

/// The name of the tracker that comes with the program. The preset `track-video` made it.
pub const BUILTIN: &str = BUILTIN_NAME;

/// The weights of a tracking run, ready for frames of any size.
pub struct Tracker {
    pub(super) config: TrackConfig,
    pub(super) network: Network,
    /// Where the weights came from, unless they are builtin.
    pub(super) run: Option<Run>,
    pub(super) setup: Setup,
}

#[derive(Clone)]
pub(super) enum Network {
    Ram(Box<Ram>),
    Tracker(Box<TrackerNet>),
}

impl Tracker {
    /// Opens a run folder, or [`BUILTIN`]. The `overrides` may change keys that no weight depends on.
    pub fn open(source: &Path, weights: Weights, overrides: &[String], setup: &Setup) -> Result<Self> {
        let name = source.display().to_string();
        let track_config = |config: &Config| match config.resolve().task {
            TaskConfig::Track(track) if !matches!(track.source, ClipSourceConfig::World) => Ok(track),
            _ => Err(bad_input!("{name} is no run of the task `track`")),
        };
        let saved = load_model(source, weights)?;
        track_config(&saved.config)?;
        let changed = saved.config.with(overrides)?;
        require_same_network(&saved.config, &changed, &name)?;
        changed.log_notices(Usage::Inference);

        let config = track_config(&changed)?;
        let rng = &mut keyed_rng(0, Purpose::Weights, 0);
        let network = match &config.model {
            TrackModel::Ram(ram) => {
                load(ram.init(rng, &setup.device), saved.weights).map(Box::new).map(Network::Ram)
            }
            TrackModel::Tracker(tracker) => {
                load(tracker.init(rng, &setup.device), saved.weights).map(Box::new).map(Network::Tracker)
            }
        };
        let network = network.map_err(|error| bad_input!("{name}: {error}"))?;
        let run = (name != BUILTIN).then(|| Run::open(source)).transpose()?;
        Ok(Self { config, network, run, setup: setup.clone() })
    }
}

impl Network {
    pub(super) fn step_fn(&self, count: usize, device: &Device) -> StepFn {
        match self {
            Self::Ram(network) => network.clone().step_fn(count, device),
            Self::Tracker(network) => network.clone().step_fn(count, device),
        }
    }
}

/// The x, y, w and h of a box, to a hundredth. As in OTB, the first pixel is number 1.
pub(super) fn to_one_based(bbox: impl Into<Option<BBox>>) -> [f64; 4] {
    let [x, y, width, height] = bbox.into().map_or([f64::NAN; 4], BBox::values);
    [x + 1.0, y + 1.0, width, height].map(|value| (100.0 * value).round() / 100.0)
}
