//! A trained tracker.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use burn::prelude::*;
use foveate_env::geometry::{BBox, to_hundredths};
use foveate_env::rng::{Purpose, keyed_rng};
use foveate_models::networks::{Ram, TrackerNet, VideoNet};
use foveate_models::nn::state_dict::{LoadError, StateDict, load};
use foveate_models::ops::Kernels;

use crate::config::Config;
use crate::error::{bad_input, require};
use crate::exported::shipped;
use crate::keys::Usage;
use crate::keys::entries::{BUILTIN_NAME, PRETRAINED_NAME};
use crate::run::{Run, SavedModel, Weights, load_model, require_same_network};
use crate::tasks::scenes::{ClipSourceConfig, TrackConfig, TrackModel};
use crate::tasks::scenes::{StepFn, TrackingModel};
use crate::tasks::video::VideoConfig;
use crate::tracker::VideoAgent;
use crate::train::Setup;

/// The name of the tracker that comes with the program, and needs no download.
pub const BUILTIN: &str = BUILTIN_NAME;
/// The name of the best one. It sees through an encoder that it fetches once.
pub const PRETRAINED: &str = PRETRAINED_NAME;

/// The weights of a tracking run, ready for frames of any size.
pub struct Tracker {
    pub(super) model: Model,
    pub(super) kernels: Kernels,
    /// Where the weights came from, unless they come with the program.
    pub(super) run: Option<Run>,
    pub(crate) setup: Setup,
    /// A hash of the weights and the settings.
    pub(super) fingerprint: u64,
}

#[derive(Clone)]
pub(super) enum Model {
    Scene(Box<SceneModel>),
    Video(Arc<VideoAgent>, Arc<VideoNet>),
}

/// One of the task `track`, which learns on generated scenes.
#[derive(Clone)]
pub(super) struct SceneModel {
    pub(super) config: TrackConfig,
    pub(super) network: Network,
}

#[derive(Clone)]
pub(super) enum Network {
    Ram(Box<Ram>),
    Tracker(Box<TrackerNet>),
}

impl Tracker {
    /// Opens a run folder, [`BUILTIN`] or [`PRETRAINED`]. The `overrides` may change keys that no weight depends on.
    pub fn open(source: &Path, weights: Weights, overrides: &[String], setup: &Setup) -> Result<Self> {
        let name = source.display().to_string();
        let SavedModel { config, weights, mut data, .. } = load_model(source, weights)?;
        require!(tracks(&config), "{name} is no run of the task `track` or `video`");
        let changed = config.with(overrides)?;
        require_same_network(&config, &changed, &name)?;
        changed.log_notices(Usage::Inference);

        let fingerprint = fingerprint(&changed, &weights);
        let rng = &mut keyed_rng(0, Purpose::Weights, 0);
        let device = &setup.device;
        let unfit = |error: LoadError| bad_input!("{name}: {error}");
        let kernels = changed.trainer().kernels;
        let model = if let Some(config) = changed.task::<VideoConfig>() {
            let agent = kernels
                .scope(|| VideoAgent::open(config.tracker.clone(), &mut data, setup))
                .with_context(|| name.clone())?;
            let network = agent.load(weights).map_err(unfit)?;
            Model::Video(Arc::new(agent), Arc::new(network))
        } else {
            let config = changed.task::<TrackConfig>().expect("overrides keep the task").clone();
            let network = match &config.model {
                TrackModel::Ram(ram) => load(ram.init(rng, device), weights).map(Box::new).map(Network::Ram),
                TrackModel::Tracker(tracker) => {
                    load(tracker.init(rng, device), weights).map(Box::new).map(Network::Tracker)
                }
            };
            Model::Scene(Box::new(SceneModel { config, network: network.map_err(unfit)? }))
        };
        let run = shipped(source).is_none().then(|| Run::open(source)).transpose()?;
        Ok(Self { model, kernels, run, setup: setup.clone(), fingerprint })
    }

    pub(super) fn has_scores(&self) -> bool {
        !matches!(&self.model, Model::Scene(model) if !model.config.has_correlation_filter())
    }
}

fn fingerprint(config: &Config, weights: &StateDict) -> u64 {
    let policy = config.task::<VideoConfig>().and_then(|config| config.tracker.params.policy.as_deref());
    let mut settings = crc32c::crc32c(config.to_toml().as_bytes());
    settings = crc32c::crc32c_append(
        settings,
        &policy.and_then(|file| std::fs::read(file).ok()).unwrap_or_default(),
    );
    let weights = weights.values().fold(0, |sum, tensor| crc32c::crc32c_append(sum, tensor.as_bytes()));
    u64::from(settings) << 32 | u64::from(weights)
}

pub(super) fn tracks(config: &Config) -> bool {
    let is_of_scenes = |track: &TrackConfig| !matches!(track.source, ClipSourceConfig::World);
    config.task().is_some_and(is_of_scenes) || config.task::<VideoConfig>().is_some()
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
pub(crate) fn to_one_based(bbox: impl Into<Option<BBox>>) -> [f64; 4] {
    let [x, y, width, height] = bbox.into().map_or([f64::NAN; 4], BBox::values);
    to_hundredths([x + 1.0, y + 1.0, width, height])
}
