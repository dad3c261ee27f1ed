//! The detector of a run of `detect`.

use anyhow::Result;
use foveate_env::data::DataRecord;
use foveate_env::data::video::Frame;
use foveate_env::metrics::coco::ScoredBox;
use foveate_env::rng::{Purpose, keyed_rng};
use foveate_models::networks::DetectorNet;
use foveate_models::nn::state_dict;
use foveate_models::ops::Kernels;

use super::detection::{Detection, Found};
use crate::detector::{DetectorAgent, Search};
use crate::error::bad_input;
use crate::keys::Usage;
use crate::run::{Run, SavedModel, Weights, require_same_network};
use crate::tasks::detect::DetectConfig;
use crate::train::Setup;

pub(super) struct TrainedDetector {
    agent: DetectorAgent,
    network: DetectorNet,
    pub(super) classes: Vec<String>,
    pub(super) threshold: f32,
    pub(super) kernels: Kernels,
    /// How the run read its images.
    pub(super) data: DataRecord,
}

impl TrainedDetector {
    /// The run's `config.toml` counts, since the encoder's file may have moved or the price been changed.
    pub(super) fn open(run: &Run, weights: Weights, overrides: &[String], setup: &Setup) -> Result<Self> {
        let name = run.path().display().to_string();
        let SavedModel { config: saved, weights, classes, threshold, mut data, .. } = run.model(weights)?;
        let config = run.config().with(overrides)?;
        require_same_network(&saved, &config, &name)?;
        config.log_notices(Usage::Inference);

        let params = config.task::<DetectConfig>().expect("overrides keep the task").detector.clone();
        let kernels = config.trainer().kernels;
        let agent = kernels.scope(|| DetectorAgent::open(params, classes.len(), &mut data, setup))?;
        let network = agent.params.network.init(&mut keyed_rng(0, Purpose::Weights, 0), &setup.device);
        let network = state_dict::load(network, weights).map_err(|error| bad_input!("{name}: {error}"))?;
        let threshold = threshold.unwrap_or(DetectorAgent::DEFAULT_THRESHOLD);
        Ok(Self { agent, network, classes, threshold, kernels, data })
    }

    pub(super) fn search(&self, frame: &Frame) -> Found {
        let search = Search::of(&self.agent, &self.network, frame);
        let named = |ScoredBox { bbox, class, score }| Detection {
            bbox,
            score,
            label: Some(self.classes[class].clone()),
        };
        Found {
            detections: search.detections(usize::MAX).into_iter().map(named).collect(),
            glimpses: search.views().skip(1).map(|view| view.region).collect(),
        }
    }
}
