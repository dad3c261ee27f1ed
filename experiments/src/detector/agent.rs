//! All that a [`DetectorNet`] needs to see a view.

use std::borrow::Borrow;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::data::DataRecord;
use foveate_env::data::video::Frame;
use foveate_models::networks::{DetectorNet, EncodedViews, PyramidConfig};
use foveate_models::ops::upload;

use super::params::DetectorParams;
use crate::error::require;
use crate::pretrained::{EncoderOptions, PretrainedEncoder};
use crate::train::Setup;
use crate::view::View;

pub(crate) struct DetectorAgent {
    pub(crate) params: DetectorParams,
    pub(crate) pretrained: PretrainedEncoder,
    pub(crate) device: Device,
}

impl DetectorAgent {
    /// The least score of a detection, until a validation has chosen one.
    pub(crate) const DEFAULT_THRESHOLD: f32 = 0.5;

    /// Opens the encoder that `record` knows, and takes its glance unless the config sets one. A new record is filled in.
    pub(crate) fn open(
        mut params: DetectorParams,
        classes: usize,
        record: &mut DataRecord,
        setup: &Setup,
    ) -> Result<Self> {
        let pretrained =
            setup.open_encoder(&params.encoder, EncoderOptions::default(), &mut record.encoder)?;
        params.network.pyramid.pretrained = pretrained.encoder.feature_info()[PyramidConfig::STAGES].to_vec();
        params.network.classes = classes;
        params.glance = record.glance.filter(|_| params.glance == 0).unwrap_or(params.glance);
        let (glance, limit) = (params.glance_in_use(), DetectorParams::MAX_GLANCE);
        require!(
            glance <= limit,
            "`model.extent` gives a glance of {glance}² pixels, and the limit is {limit}²"
        );
        Ok(Self { params, pretrained, device: setup.device.clone() })
    }

    /// The pixels of some views of one size, each with its zoom.
    pub(crate) fn encode(&self, views: &[impl Borrow<(Frame, f32)>]) -> EncodedViews {
        let frames = Vec::from_iter(views.iter().map(|view| &view.borrow().0));
        let [columns, rows] = frames[0].size().map(|side| side / DetectorNet::STRIDE);
        let zooms = views.iter().flat_map(|view| std::iter::repeat_n(view.borrow().1, rows * columns));
        let images = self.pretrained.normalisation.upload(&frames, &self.device);
        EncodedViews {
            maps: self.pretrained.encoder.frozen_maps(images.clone(), PyramidConfig::STAGES),
            images,
            zooms: upload(zooms.collect(), [views.len(), rows, columns, 1], &self.device),
        }
    }

    /// The multiply-adds for one view, with the encoder's.
    pub(crate) fn multiply_adds(&self, network: &DetectorNet, view: View) -> usize {
        let [width, height] = view.size;
        let encoder = self.pretrained.encoder.multiply_adds_up_to(PyramidConfig::STAGES.end, height, width);
        encoder + network.multiply_adds(view.pixels())
    }
}
