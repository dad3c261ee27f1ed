//! All that a [`VideoNet`] needs to see a search region.

use anyhow::Result;
use burn::prelude::*;
use foveate_env::data::DataRecord;
use foveate_env::data::video::Frame;
use foveate_env::rng::{Purpose, keyed_rng};
use foveate_models::networks::{Embedding, PyramidConfig, TrackingPolicy, VideoNet};
use foveate_models::nn::state_dict::{LoadError, StateDict, load};
use foveate_models::ops::backend::host_of;

use super::params::TrackerConfig;
use super::policy::open_policy;
use crate::pretrained::{EncoderOptions, PretrainedEncoder};
use crate::train::Setup;

pub(crate) struct VideoAgent {
    pub(crate) config: TrackerConfig,
    pub(crate) pretrained: Option<PretrainedEncoder>,
    /// It lives on the host.
    pub(super) policy: TrackingPolicy,
    pub(super) device: Device,
}

impl VideoAgent {
    /// Opens the encoder that `record` knows, if the config names one. A new record is filled in.
    pub(crate) fn open(mut config: TrackerConfig, record: &mut DataRecord, setup: &Setup) -> Result<Self> {
        let open = |source| setup.open_encoder(source, EncoderOptions::default(), &mut record.encoder);
        let pretrained = config.encoder.as_deref().map(open).transpose()?;
        let maps = |pretrained: &PretrainedEncoder| {
            pretrained.encoder.feature_info()[PyramidConfig::STAGES].to_vec()
        };
        config.network.pretrained = pretrained.as_ref().map_or(Vec::new(), maps);
        let policy = open_policy(config.params.policy.as_deref(), &host_of(&setup.device))?;
        Ok(Self { config, pretrained, policy, device: setup.device.clone() })
    }

    /// Its network with these weights.
    pub(crate) fn load(&self, weights: StateDict) -> Result<VideoNet, LoadError> {
        load(self.config.network.init(&mut keyed_rng(0, Purpose::Weights, 0), &self.device), weights)
    }

    /// The multiply-adds for one search region, with the encoder's.
    pub(crate) fn multiply_adds(&self, network: &VideoNet) -> usize {
        let side = self.config.patch;
        let encoder = |pretrained: &PretrainedEncoder| {
            pretrained.encoder.multiply_adds_up_to(PyramidConfig::STAGES.end, side, side)
        };
        network.multiply_adds(side) + self.pretrained.as_ref().map_or(0, encoder)
    }

    /// The regions are squares of one size.
    pub(crate) fn embed(&self, network: &VideoNet, regions: &[&Frame]) -> Embedding {
        let images = self.upload(regions);
        network.embed(images.clone(), self.pretrained_maps(images))
    }

    pub(crate) fn upload(&self, regions: &[&Frame]) -> Tensor<4> {
        let normalisation = self.pretrained.as_ref().map(|encoder| encoder.normalisation);
        normalisation.unwrap_or_default().upload(regions, &self.device)
    }

    pub(crate) fn pretrained_maps(&self, images: Tensor<4>) -> Vec<Tensor<4>> {
        let Some(pretrained) = &self.pretrained else { return Vec::new() };
        pretrained.encoder.frozen_maps(images, PyramidConfig::STAGES)
    }
}
