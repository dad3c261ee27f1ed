//! The keys of classifying large images through a pretrained encoder.

use std::path::PathBuf;

use anyhow::Result;
use foveate_models::encoder::STAGES;
use foveate_models::networks::{EvidencePooling, PhotoNetConfig};

use crate::error::require;
use crate::keys::entries::CUSTOM_NAME;
use crate::keys::{Keys, Text};
use crate::tasks::agent::{self, Gaze, MAX_LAYERS, MAX_UNITS, WEIGHTS};
use crate::tasks::footprint::{ENCODER_ALL_MAPS, ENCODER_PER_PIXEL, ENCODER_WIDEST_MAP, require_memory};
use crate::tasks::images::Mirror;
use crate::train::{CustomPart, TrainerConfig, Unit};
use crate::work::Work;

/// The floats that the graph of a fine-tuned stage holds for each pixel of the encoder's input.
const TUNED_STAGE_FLOATS: usize = 64;
const BATCH_LAUNCHES: usize = 300;

#[derive(Clone)]
pub(crate) struct PhotoConfig {
    pub(super) trainer: TrainerConfig,
    pub(super) source: PhotoSource,
    pub(crate) encoder: String,
    pub(super) tuned_stages: usize,
    /// Without classes, since the data set knows them.
    pub(super) network: PhotoNetConfig,
    pub(super) glimpses: usize,
    pub(super) glimpse_sizes: Vec<f64>,
    pub(super) confidence: f32,
    pub(super) gaze: Gaze,
    pub(super) crop: f64,
    pub(super) mirror: Mirror,
    pub(super) balance: f64,
    pub(super) dropout: f32,
    pub(super) glance_coef: f32,
    pub(super) pg_coef: f32,
}

#[derive(Clone)]
pub(super) enum PhotoSource {
    Folder(PathBuf),
    Megapixel,
}

impl PhotoConfig {
    pub(super) fn read_for_folder(keys: &mut Keys) -> Result<Self> {
        let folder = keys
            .key("env.folder", String::new(), ..)
            .reads(Text::Path)
            .means("The folder that has a folder for each class.")?;
        let mut config = Self::read(keys, PhotoSource::Folder(folder.clone().into()))?;
        config.trainer.parts.extend(folder.is_empty().then_some(CustomPart::Photos));
        Ok(config)
    }

    pub(super) fn read(keys: &mut Keys, source: PhotoSource) -> Result<Self> {
        let glimpse_sizes = keys
            .network("model.glimpse_sizes", vec![0.5], (1..=8, 0.001..=1.0))
            .means("The sides of the glimpses, as shares of √(width × height).")?;
        let network = PhotoNetConfig {
            classes: 0,
            glance: keys
                .key("env.canvas", 28, 8..=1000)
                .means("The side of the glance, as the encoder gets it.")?,
            patch: keys
                .network("model.patch", 1, 1..=512)
                .means("The side of a glimpse, as the encoder gets it.")?,
            sizes: glimpse_sizes.len(),
            gaze_stride: keys
                .network("model.gaze_stride", 8, ..)
                .means("The glance's pixels between two gazes: 2, 4, 8, 16 or 32.")?,
            gaze_units: keys
                .network("model.gaze_units", 1, 1..=MAX_UNITS)
                .means("The width of the layer that scores a gaze.")?,
            gaze_scale: keys
                .network("model.gaze_scale", 1.0, 1e-3..=1e3)
                .means("The weight of that layer's output in a gaze's logit.")?
                as f32,
            saliency_weight: keys
                .network("model.saliency_weight", 0.0, 0.0..=10.0)
                .means("The weight of a gaze's rarity in its logit.")? as f32,
            hidden: keys
                .network("model.hidden", Vec::new(), (0..=MAX_LAYERS, 1..=MAX_UNITS))
                .means("The widths of the ReLU layers that read a glimpse's features.")?,
            pooling: keys
                .network("model.evidence", EvidencePooling::Max, ..)
                .means("Whether one glimpse can decide (`max`), or all vote (`sum`).")?,
        };
        let config = Self {
            trainer: TrainerConfig::read(keys, Unit::Episodes)?,
            source,
            // The run's record of its checksum guards the encoder, so its file may move.
            encoder: keys
                .inference("model.encoder", String::new(), ..)
                .reads(Text::Encoder)
                .free_on_resume()
                .means(
                    "The pretrained encoder: `timm/NAME`, a folder, a file, or `custom` for a program's own.",
                )?,
            tuned_stages: keys
                .network("model.tuned_stages", 0, 0..=STAGES)
                .means("How many of the encoder's last stages learn.")?,
            network,
            glimpses: keys.inference("env.glimpses", 2, 1..=100).means("The most glimpses of an image.")?,
            glimpse_sizes,
            confidence: keys
                .inference("model.confidence", 1.0, 0.0..=1.0)
                .free_on_resume()
                .means("The agent stops looking once a class is more probable than this.")?
                as f32,
            gaze: Gaze::read_for_images(keys)?,
            crop: keys
                .training("env.crop", 1.0, 0.1..=1.0)
                .means("The least share of each side that a training image's glance keeps.")?,
            mirror: Mirror::read(keys)?,
            balance: keys
                .training("train.balance", 0.0, 0.0..=1.0)
                .means("At 0 all images are drawn equally often, and at 1 all classes.")?,
            dropout: keys
                .training("train.dropout", 0.0, 0.0..=0.95)
                .means("The share of the features that is dropped.")? as f32,
            glance_coef: keys
                .training("train.early_weight", 0.0, WEIGHTS)
                .means("The weight of the glance's own cross-entropy.")? as f32,
            pg_coef: agent::read_reinforce_weight(keys)?,
        };
        keys.unused_if(config.gaze != Gaze::Learned, "`train.gaze` is not learned", "train.reinforce_weight");
        config.checked()
    }

    fn checked(mut self) -> Result<Self> {
        let PhotoNetConfig { gaze_stride, gaze_units, sizes, .. } = self.network;
        require!(!self.encoder.is_empty(), "`model.encoder` is empty: give timm/NAME, a folder or a file");
        require!(
            [2, 4, 8, 16, 32].contains(&gaze_stride),
            "`model.gaze_stride` must be 2, 4, 8, 16 or 32, but is {gaze_stride}"
        );
        self.trainer.require_finite_for_gd(false, "these images are drawn at random: use sgd")?;
        let policy = 4 * self.network.grid().pow(2) * sizes * (self.glimpses + gaze_units);
        let encoder = self.encoded_pixels() * (ENCODER_ALL_MAPS + TUNED_STAGE_FLOATS * self.tuned_stages);
        require_memory("`train.batch` with this model", self.trainer.batch * (encoder + policy))?;
        self.trainer.largest_buffer = self.trainer.batch * self.encoded_pixels() * ENCODER_WIDEST_MAP;
        self.trainer.parts.extend((self.encoder == CUSTOM_NAME).then_some(CustomPart::Encoder));
        Ok(self)
    }

    pub(super) fn batch_work(&self) -> Work {
        let encoder = Work::arithmetic(self.trainer.batch * self.encoded_pixels() * ENCODER_PER_PIXEL);
        encoder + Work::replayed(BATCH_LAUNCHES) + Work::READ_BACK
    }

    /// The pixels of an image's glance and of all its glimpses.
    fn encoded_pixels(&self) -> usize {
        self.network.glance.pow(2) + self.glimpses * self.network.patch.pow(2)
    }
}
