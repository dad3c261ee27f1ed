//! Cuts views from an image, encodes them, and counts what they cost.

use burn::module::Param;
use burn::prelude::*;
use foveate_env::data::video::Frame;
use foveate_env::geometry::mean_side;
use foveate_models::networks::{EncodedGlances, EvidenceNet, PyramidConfig, cells};

use super::scales::Scales;
use crate::tasks::photos::encoder::PhotoEncoder;
use crate::view::View;

pub(super) struct Eye {
    pub(super) encoder: PhotoEncoder,
    pub(super) scales: Scales,
}

impl Eye {
    /// The glimpse around `centre` at the scale with this index, with its side stretched by `stretch`.
    pub(super) fn glimpse(&self, frame: &Frame, centre: [f64; 2], scale: usize, stretch: f64) -> View {
        let patch = self.encoder.config.patch;
        let side = stretch * patch as f64 / self.scales.sides[scale] as f64 * mean_side(frame.size());
        View::square(frame, centre, side, patch)
    }

    /// `views` have the size of the glance with this index.
    pub(super) fn glances(&self, network: &EvidenceNet, glance: usize, views: &[Frame]) -> EncodedGlances {
        let images = self.encoder.upload(views);
        EncodedGlances::new(glance, images.clone(), self.encoder.features(images, network.encoder_deltas()))
    }

    /// The cells of uploaded views. They need no last stage, unless the encoder is tuned by `deltas`.
    pub(super) fn cells(&self, images: Tensor<4>, deltas: &[Param<Tensor<4>>]) -> Tensor<3> {
        cells(&match self.encoder.config.tuned_stages {
            0 => self.encoder.pretrained.encoder.frozen_maps(images, PyramidConfig::STAGES),
            _ => self.encoder.features(images, deltas).channels_last(PyramidConfig::STAGES),
        })
    }

    /// The multiply-adds of these glances, and of so many glimpses that the last one guides.
    pub(super) fn multiply_adds(
        &self,
        network: &EvidenceNet,
        glances: &[usize],
        glimpses: Option<usize>,
    ) -> usize {
        let (encoder, patch) = (&self.encoder.pretrained.encoder, self.encoder.config.patch);
        let sizes = || glances.iter().map(|&glance| self.scales.glances[glance]);
        let votes: usize = sizes()
            .map(|[width, height]| encoder.multiply_adds(height, width) + network.vote_multiply_adds())
            .sum();
        let pixels = sizes().next_back().map_or(0, |[width, height]| width * height);
        let glimpse = network.glimpse_multiply_adds(patch * patch)
            + match self.encoder.config.tuned_stages {
                0 => encoder.multiply_adds_up_to(PyramidConfig::STAGES.end, patch, patch),
                _ => encoder.multiply_adds(patch, patch),
            };
        let search = glimpses.map_or(0, |count| network.gaze_multiply_adds(pixels) + count * glimpse);
        votes + network.cell_multiply_adds(pixels) + search
    }
}
