//! The keys of classifying large images through a pretrained encoder.

use std::path::PathBuf;

use anyhow::Result;
use foveate_models::encoder::{ConvSpec, STAGES};
use foveate_models::networks::{CELL_STRIDE, PhotoNetConfig};
use serde::{Deserialize, Serialize};

use super::gfnet_config::GfNetConfig;
use crate::error::{require, require_within};
use crate::keys::entries::CUSTOM_NAME;
use crate::keys::{Keys, Text};
use crate::tasks::agent::{Gaze, MAX_LAYERS, MAX_UNITS, WEIGHTS, read_pyramid_layers};
use crate::tasks::footprint::{ENCODER_ALL_MAPS, ENCODER_PER_PIXEL, ENCODER_WIDEST_MAP, require_memory};
use crate::tasks::images::{Mirror, read_exposure};
use crate::train::{CustomPart, TrainerConfig, Unit};
use crate::work::Work;

/// The mean sides of the glances, and of a whole image at the scales of the glimpses, among which a run chooses.
pub(super) const GLANCES: [usize; 3] = [160, 256, 384];
pub(super) const SCALES: [usize; 3] = [288, 576, 1152];
/// The largest scale that a config may ask for.
const MAX_SCALE: usize = 4096;
/// The floats that the graph of a fine-tuned stage holds for each pixel of the encoder's input.
const TUNED_STAGE_FLOATS: usize = 64;
const BATCH_LAUNCHES: usize = 300;
const EVIDENCE_KEYS: &str = "model.convolutions model.price train.glimpses train.cells train.scan_weight train.sparsity train.exposure";

#[derive(Clone)]
pub(crate) struct PhotoConfig {
    pub(super) trainer: TrainerConfig,
    pub(super) source: PhotoSource,
    pub(super) kind: Kind,
    pub(crate) encoder: String,
    pub(super) tuned_stages: usize,
    /// The mean side of the glance, unless the run chooses it.
    pub(super) glance: Option<usize>,
    pub(super) patch: usize,
    /// It is empty if they come from the images' size.
    pub(super) glimpse_sizes: Vec<f64>,
    pub(super) hidden: Vec<usize>,
    pub(super) convolutions: Vec<ConvSpec>,
    pub(super) gaze_units: usize,
    pub(super) glimpses: usize,
    pub(super) confidence: Option<f32>,
    pub(super) price: f64,
    pub(super) gaze: Gaze,
    pub(super) training_glimpses: usize,
    pub(super) kept_cells: usize,
    pub(super) scan_weight: f32,
    pub(super) sparsity: f32,
    pub(super) crop: f64,
    pub(super) mirror: Mirror,
    pub(super) exposure: f32,
    pub(super) balance: f64,
    pub(super) dropout: f32,
    pub(super) gfnet: GfNetConfig,
}

#[derive(Clone)]
pub(super) enum PhotoSource {
    Folder(PathBuf),
    Megapixel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    Evidence,
    Gfnet,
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
        let kind = keys
            .network("model.kind", Kind::Gfnet, ..)
            .means("The agent: `evidence`, or `gfnet` in the runs of format 2.")?;
        let glimpse_sizes = keys.network("model.glimpse_sizes", vec![0.5], (0..=8, 0.001..=1.0)).means(
            "The sides of the glimpses, as shares of √(width × height). If it is empty, the images' size gives them.",
        )?;
        let glance = keys
            .key("env.canvas", 28, 0..=1000)
            .means("The root of the glance's area in pixels. At 0, validation chooses it.")?;
        let patch = keys
            .network("model.patch", 1_usize, 1..=512)
            .means("The side of a glimpse, as the encoder gets it. It is rounded up to a multiple of 16.")?;
        let gaze_units = keys
            .network("model.gaze_units", 1, 1..=MAX_UNITS)
            .means("The width of the layers that score a gaze.")?;
        let hidden = keys
            .network("model.hidden", Vec::new(), (0..=MAX_LAYERS, 1..=MAX_UNITS))
            .means("The widths of the ReLU layers between a cell's features and its evidence.")?;
        let confidence: Option<f64> = keys.inference("model.confidence", None, ..).free_on_resume().means(
            "From 0 to 1: it stops looking once it is surer than this. If it is unset, validation chooses it.",
        )?;
        confidence.map_or(Ok(()), |confidence| require_within("model.confidence", confidence, 0.0..=1.0))?;
        let sizes = glimpse_sizes.len();
        let shared =
            PhotoNetConfig { glance, patch, sizes, gaze_units, hidden: hidden.clone(), ..Default::default() };
        let config = Self {
            trainer: TrainerConfig::read(keys, Unit::Episodes)?,
            source,
            kind,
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
            glance: (glance > 0).then_some(glance),
            patch: if kind == Kind::Gfnet { patch } else { patch.next_multiple_of(CELL_STRIDE) },
            glimpse_sizes,
            hidden,
            convolutions: read_pyramid_layers(
                keys,
                "The `[filters, side, stride]` of each layer that learns to read glimpses beside the encoder.",
            )?,
            gaze_units,
            glimpses: keys.inference("env.glimpses", 2, 1..=100).means("The most glimpses of an image.")?,
            confidence: confidence.map(|confidence| confidence as f32),
            price: keys.training("model.price", 0.0, 0.0..=1.0).free_on_resume().means(
                "What twice the multiply-adds must add to the balanced accuracy, where validation chooses how to look.",
            )?,
            gaze: Gaze::read_for_images(keys)?,
            training_glimpses: keys
                .training("train.glimpses", 2, 1..=100)
                .means("The glimpses of each training image.")?,
            kept_cells: keys
                .training("train.cells", 1, 1..=4096)
                .means("How many of a training image's rarest cells are scored, at each scale.")?,
            scan_weight: keys
                .training("train.scan_weight", 1.0, WEIGHTS)
                .means("The weight of those cells' loss. They are not augmented, so few images need less of it.")? as f32,
            sparsity: keys
                .training("train.sparsity", 0.0, WEIGHTS)
                .means("The weight of the penalty on the amount of evidence.")? as f32,
            crop: keys
                .training("env.crop", 1.0, 0.1..=1.0)
                .means("The least share of each side that a training image's glance keeps.")?,
            mirror: Mirror::read(keys)?,
            exposure: read_exposure(keys)?,
            balance: keys
                .training("train.balance", 0.0, 0.0..=1.0)
                .means("At 0 all images are drawn equally often, and at 1 all classes.")?,
            dropout: keys
                .training("train.dropout", 0.0, 0.0..=0.95)
                .means("The share of the features that is dropped.")? as f32,
            gfnet: GfNetConfig::read(keys, shared)?,
        };
        keys.unused_if(kind != Kind::Gfnet, "`model.kind` is not gfnet", GfNetConfig::KEYS);
        keys.unused_if(kind == Kind::Gfnet, "`model.kind` is gfnet", EVIDENCE_KEYS);
        keys.unused_if(config.gaze != Gaze::Learned, "`train.gaze` is not learned", "train.reinforce_weight");
        config.checked()
    }

    fn checked(mut self) -> Result<Self> {
        require!(!self.encoder.is_empty(), "`model.encoder` is empty: give timm/NAME, a folder or a file");
        require!(
            self.kind != Kind::Gfnet || self.glance >= Some(8) && !self.glimpse_sizes.is_empty(),
            "gfnet needs an `env.canvas` of at least 8, and `model.glimpse_sizes`"
        );
        require!(
            self.kind == Kind::Gfnet || self.finest_scale() <= MAX_SCALE as f64,
            "`model.patch` over the least of `model.glimpse_sizes` may be at most {MAX_SCALE}"
        );
        self.trainer.require_finite_for_gd(false, "these images are drawn at random: use sgd")?;
        let floats = self.encoded_pixels() * (ENCODER_ALL_MAPS + TUNED_STAGE_FLOATS * self.tuned_stages);
        require_memory("`train.batch` with this model", self.trainer.batch * floats)?;
        self.trainer.largest_buffer = self.trainer.batch * self.encoded_pixels() * ENCODER_WIDEST_MAP;
        self.trainer.parts.extend((self.encoder == CUSTOM_NAME).then_some(CustomPart::Encoder));
        Ok(self)
    }

    /// The mean side to which an image is shrunk, since no view would resolve more.
    pub(crate) fn max_side(&self) -> f64 {
        let oversampling = if self.kind == Kind::Gfnet { 2.0 } else { 1.25 };
        oversampling * self.finest_scale().max(self.largest_glance() as f64)
    }

    pub(super) fn batch_work(&self) -> Work {
        let encoder = Work::arithmetic(self.trainer.batch * self.encoded_pixels() * ENCODER_PER_PIXEL);
        encoder + Work::replayed(BATCH_LAUNCHES) + Work::READ_BACK
    }

    /// The mean side of a whole image in the pixels of its closest glimpse.
    fn finest_scale(&self) -> f64 {
        let closest = self.glimpse_sizes.iter().copied().reduce(f64::min);
        closest.map_or(SCALES[SCALES.len() - 1] as f64, |size| self.patch as f64 / size)
    }

    fn largest_glance(&self) -> usize {
        self.glance.unwrap_or(GLANCES[GLANCES.len() - 1])
    }

    /// The pixels of a training image's glance and of its glimpses.
    fn encoded_pixels(&self) -> usize {
        let glimpses = if self.kind == Kind::Gfnet { self.glimpses } else { self.training_glimpses };
        self.largest_glance().pow(2) + glimpses * self.patch.pow(2)
    }
}
