//! The keys of training a detector. Those of its network and its looking are in [`DetectorParams`].

use std::path::PathBuf;

use anyhow::Result;
use foveate_models::networks::PyramidConfig;

use crate::detector::DetectorParams;
use crate::error::require;
use crate::keys::entries::CUSTOM_NAME;
use crate::keys::{Keys, Text};
use crate::tasks::agent::read_pyramid_layers;
use crate::tasks::footprint::{ENCODER_ALL_MAPS, ENCODER_PER_PIXEL, ENCODER_WIDEST_MAP, require_memory};
use crate::tasks::images::{Mirror, read_exposure};
use crate::train::{CustomPart, TrainerConfig, Unit};
use crate::work::Work;

const BATCH_LAUNCHES: usize = 300;

#[derive(Clone)]
pub(crate) struct DetectConfig {
    pub(super) trainer: TrainerConfig,
    pub(crate) detector: DetectorParams,
    pub(super) folder: Option<PathBuf>,
    pub(super) mirror: Mirror,
    pub(super) images: Option<usize>,
    pub(super) crop: usize,
    pub(super) glimpses: usize,
    pub(super) jitter: f64,
    pub(super) exposure: f32,
    pub(super) balance: f64,
}

impl DetectConfig {
    pub(super) fn read(keys: &mut Keys) -> Result<Self> {
        let mut trainer = TrainerConfig::read(keys, Unit::Episodes)?;
        trainer.donor = TrainerConfig::read_weights(
            keys,
            "train.init",
            "A tracker or a detector with the same encoder, such as `pretrained`. \
            Training starts from those of its weights that fit.",
        )?;
        let own_layers = read_pyramid_layers(
            keys,
            "The `[filters, side, stride]` of each layer that learns beside the frozen encoder.",
        )?;
        let config = Self {
            trainer,
            detector: DetectorParams::read(keys, own_layers)?,
            folder: keys
                .key("env.folder", String::new(), ..)
                .reads(Text::Path)
                .path_means("The folder of pictures and boxes, in YOLO's, COCO's or Pascal VOC's layout.")?,
            mirror: Mirror::read(keys)?,
            images: Some(
                keys.training("train.images", 0, 0..=10_000_000)
                    .means("Above 0, only so many of the training images are learnt from.")?,
            )
            .filter(|&count| count > 0),
            crop: keys
                .training("train.crop", 192, 32..=1024)
                .means("The side of the part of an image's glance that an update learns from, a multiple of 16.")?,
            glimpses: keys.training("train.glimpses", 1, 1..=256).means(
                "The glimpses of each image in an update. Half go to objects, and half to the glance's false alarms.",
            )?,
            jitter: keys
                .training("train.jitter", 0.0, 0.0..=2.0)
                .means("The σ of the noise on a training glimpse's size, in octaves.")?,
            exposure: read_exposure(keys)?,
            balance: keys
                .training("train.balance", 0.0, 0.0..=1.0)
                .means("At 0 all objects are drawn equally often, and at 1 all classes.")?,
        };
        config.checked()
    }

    fn checked(mut self) -> Result<Self> {
        let cell = PyramidConfig::MAX_STRIDE;
        require!(self.crop.is_multiple_of(cell), "`train.crop` must be a multiple of {cell}");
        self.trainer.require_finite_for_gd(false, "these views are drawn at random: use sgd")?;
        let pyramid = &self.detector.network.pyramid;
        let widths = pyramid.channels + pyramid.convolutions.iter().map(|layer| layer[0]).sum::<usize>();
        require_memory("`train.batch` with this model", self.batch_pixels() * (ENCODER_ALL_MAPS + widths))?;
        let glance = self.detector.glance.pow(2);
        self.trainer.largest_buffer = self.batch_pixels().max(glance) * ENCODER_WIDEST_MAP;
        self.trainer.parts.extend((self.detector.encoder == CUSTOM_NAME).then_some(CustomPart::Encoder));
        Ok(self)
    }

    pub(super) fn batch_work(&self) -> Work {
        Work::arithmetic(self.batch_pixels() * ENCODER_PER_PIXEL)
            + Work::replayed(BATCH_LAUNCHES)
            + Work::READ_BACK
    }

    fn batch_pixels(&self) -> usize {
        self.trainer.batch * (self.crop.pow(2) + self.glimpses * self.detector.patch.pow(2))
    }
}
