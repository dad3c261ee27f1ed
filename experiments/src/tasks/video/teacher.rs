//! Distillation from a trained tracker, with hints as in FitNets (Romero et al. 2015).

use anyhow::Result;
use burn::prelude::*;
use foveate_env::data::video::Frame;
use foveate_models::networks::{Embedding, VideoNet, VideoNetConfig};
use foveate_models::nn::state_dict::{load, save};
use foveate_models::ops::mean;

use super::config::VideoConfig;
use crate::error::{bad_input, require};
use crate::tracker::VideoAgent;
use crate::train::{Setup, Teacher};

/// The weight of the hint at the first update. It falls to 0, since the student can never match the teacher.
const HINT_COEF: f64 = 10.0;

pub(super) struct Distiller {
    agent: VideoAgent,
    network: VideoNet,
}

impl Distiller {
    pub(super) fn new(
        Teacher { config, weights, mut data }: Teacher,
        student: &VideoAgent,
        setup: &Setup,
    ) -> Result<Self> {
        let config = config
            .downcast_ref::<VideoConfig>()
            .ok_or_else(|| bad_input!("it is no run of the task `video`"))?;
        let config = config.tracker.clone();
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

    /// Gives the student each of its own tensors that fits. The head's always do.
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
