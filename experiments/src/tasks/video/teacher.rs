//! Distillation from a trained tracker, with hints as in FitNets (Romero et al. 2015).

use anyhow::Result;
use burn::prelude::*;
use foveate_env::data::video::Frame;
use foveate_models::nn::state_dict::{load, save};
use foveate_models::ops::mean;
use foveate_models::policy::{Embedding, VideoNet, VideoNetConfig};

use super::agent::VideoAgent;
use crate::config::TaskConfig;
use crate::error::{bad_input, require};
use crate::train::{SavedModel, Setup};

/// That of the hint at the first update. It falls to 0, since the student can never match the teacher.
const HINT_COEF: f64 = 10.0;

pub(super) struct Teacher {
    agent: VideoAgent,
    network: VideoNet,
}

impl Teacher {
    pub(super) fn new(saved: SavedModel, student: &VideoAgent, setup: &Setup) -> Result<Self> {
        let SavedModel { config, weights, mut data, .. } = saved;
        let TaskConfig::Video(config) = config.resolve().task else {
            return Err(bad_input!("it is no run of the task `video`"));
        };
        let sizes = |network: &VideoNetConfig| (network.span, network.channels, network.embedding);
        let theirs @ (span, channels, embedding) = sizes(&config.network);
        require!(
            theirs == sizes(&student.config.network),
            "its student needs `model.span` = {span}, `model.hidden_units` = {channels} and `model.matching` = {embedding}"
        );
        let agent = VideoAgent::open(config, &mut data, setup)?;
        let network = agent.load(weights).map_err(|error| bad_input!("{error}"))?;
        Ok(Self { agent, network })
    }

    /// Gives the student each of its own tensors that fits. Those of the head always do.
    pub(super) fn initialise(&self, student: &mut VideoNet) -> Result<()> {
        let mut weights = save(student);
        for (name, theirs) in save(&self.network) {
            if let Some(ours) = weights.get_mut(&name).filter(|ours| ours.shape() == theirs.shape()) {
                *ours = theirs;
            }
        }
        *student = load(student.clone(), weights)?;
        Ok(())
    }

    /// How far the student's features of these regions are from its own, as a share of their mean square.
    pub(super) fn hint_loss(&self, regions: &[&Frame], student: &Embedding, progress: f64) -> Tensor<1> {
        let hint = self.agent.embed(&self.network, regions).features();
        let mean_square = |maps: Tensor<4>| mean(maps.square().flatten::<2>(0, 2));
        let error = mean_square(student.features() - hint.clone()) / mean_square(hint);
        error * (HINT_COEF * (1.0 - progress))
    }
}
