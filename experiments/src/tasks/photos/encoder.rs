//! The pretrained encoder through which an agent sees its views.

use anyhow::Result;
use burn::module::Param;
use burn::prelude::*;
use foveate_env::data::DataRecord;
use foveate_env::data::video::Frame;
use foveate_models::encoder::Features;

use super::config::PhotoConfig;
use crate::pretrained::{EncoderOptions, PretrainedEncoder};
use crate::train::Setup;

pub(super) struct PhotoEncoder {
    pub(super) config: PhotoConfig,
    pub(super) pretrained: PretrainedEncoder,
    pub(super) device: Device,
}

impl PhotoEncoder {
    /// Opens the encoder that `record` knows. A new record is filled in.
    pub(super) fn open(config: PhotoConfig, record: &mut DataRecord, setup: &Setup) -> Result<Self> {
        let options = EncoderOptions { tuned_stages: config.tuned_stages, ..EncoderOptions::default() };
        let pretrained = setup.open_encoder(&config.encoder, options, &mut record.encoder)?;
        Ok(Self { config, pretrained, device: setup.device.clone() })
    }

    /// Views of one size as `[B, H, W, 3]`.
    pub(super) fn upload(&self, views: &[Frame]) -> Tensor<4> {
        self.pretrained.normalisation.upload(views, &self.device)
    }

    /// The features of [uploaded](Self::upload) images, with weights that are moved by `deltas`.
    pub(super) fn features(&self, images: Tensor<4>, deltas: &[Param<Tensor<4>>]) -> Features {
        self.pretrained.encoder.forward_tuned(images.permute([0, 3, 1, 2]), deltas)
    }
}
