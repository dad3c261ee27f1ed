//! The keys of training a tracker on real video. Those of its decisions are in [`TrackerParams`].

use std::f32::consts::PI;

use anyhow::Result;
use foveate_models::networks::{PyramidConfig, VideoNetConfig};

use super::data::DataConfig;
use crate::error::{require, require_within};
use crate::keys::entries::CUSTOM_NAME;
use crate::keys::{Keys, Text};
use crate::tasks::agent::read_pyramid_layers;
use crate::tasks::footprint::{ENCODER_ALL_MAPS, ENCODER_PER_PIXEL, ENCODER_WIDEST_MAP, require_memory};
use crate::tracker::{TrackerConfig, TrackerParams};
use crate::train::{CustomPart, TrainerConfig, Unit};
use crate::work::Work;

/// The frames of a training clip: the first, and those that are searched.
pub(super) const CLIP_LENGTH: usize = 4;
const BATCH_LAUNCHES: usize = 1000;
pub(super) const INIT_MEANING: &str = "The weights that training starts from: a run folder or none, \
    and for a network also `pretrained` or `builtin`. They bring their encoder and their sizes.";
pub(super) const STEPS_MEANING: &str =
    "The most frames of a held-out video that are scored, or those of a policy's episode.";

#[derive(Clone)]
pub(crate) struct VideoConfig {
    pub(super) trainer: TrainerConfig,
    pub(crate) tracker: TrackerConfig,
    pub(super) data: DataConfig,
    /// In radians.
    pub(super) spin: f32,
    pub(super) first_patch: usize,
    pub(super) jitter: f32,
    pub(super) max_steps: usize,
}

impl VideoConfig {
    pub(super) fn read(keys: &mut Keys) -> Result<Self> {
        let mut trainer = TrainerConfig::read(keys, Unit::Episodes)?;
        trainer.initial_weights = TrainerConfig::read_weights(keys, "train.init", INIT_MEANING)?;
        trainer.teacher = TrainerConfig::read_weights(
            keys,
            "train.teacher",
            "The tracker that this one is distilled from. \
            It needs the same `model.span`, `hidden_units` and `matching`.",
        )?;
        let tracker = read_tracker(keys)?;
        let first_patch = keys.training("train.first_patch", 0, 0..=512).means(
            "The side of a search region when training begins, from twice `model.span` on. \
            It grows to `model.patch`, mostly late. At 0 it starts there.",
        )?;
        if first_patch > 0 {
            require_within("train.first_patch", first_patch, (2.0 * tracker.network.span) as usize..=512)?;
        }
        let config = Self {
            data: DataConfig::read(keys, &mut trainer)?,
            spin: PI
                * keys
                    .key("env.spin", 0.0, -100.0..=100.0)
                    .means("The most half turns of an object between two frames of a generated clip.")?
                    as f32,
            jitter: keys
                .training("train.jitter", 0.0, 0.0..=1.0)
                .means("The σ of the noise on remembered boxes' edges, as a share of their size.")?
                as f32,
            max_steps: keys.key("env.max_steps", 78, 1..=10_000).means(STEPS_MEANING)?,
            first_patch: if first_patch > 0 { first_patch.min(tracker.patch) } else { tracker.patch },
            trainer,
            tracker,
        };
        keys.unused_if(config.data.photos.is_none(), "`env.folder` is not set", "env.spin");
        config.checked()
    }

    fn checked(mut self) -> Result<Self> {
        let Self { trainer, tracker: TrackerConfig { network, patch, encoder, .. }, .. } = &mut self;
        trainer.require_finite_for_gd(false, "these clips are drawn at random: use sgd")?;
        let widths = network.channels
            + network.embedding
            + network.convolutions.iter().map(|layer| layer[0]).sum::<usize>();
        let per_frame = patch.pow(2) * (ENCODER_ALL_MAPS + widths / 4) + patch.pow(4) / 1024;
        require_memory("`train.batch` with this model", trainer.batch * CLIP_LENGTH * per_frame)?;
        trainer.largest_buffer = trainer.batch * patch.pow(2) * ENCODER_WIDEST_MAP;
        trainer.shares_networks = true;
        trainer.parts.extend((encoder.as_deref() == Some(CUSTOM_NAME)).then_some(CustomPart::Encoder));
        Ok(self)
    }

    pub(super) fn batch_work(&self) -> Work {
        let pixels = self.trainer.batch * CLIP_LENGTH * self.tracker.patch.pow(2);
        Work::arithmetic(pixels * ENCODER_PER_PIXEL) + Work::launched(BATCH_LAUNCHES)
    }
}

fn read_tracker(keys: &mut Keys) -> Result<TrackerConfig> {
    let cell = PyramidConfig::MAX_STRIDE;
    let patch = keys
        .network("model.patch", 1_usize, 2 * cell..=512)
        .means("The side of a search region, which is a multiple of 16.")?;
    require!(patch.is_multiple_of(cell), "`model.patch` must be a multiple of {cell}, from {}", 2 * cell);
    let span = keys
        .network("model.span", 0.0, ..)
        .means("The pixels of a search region that the box spans, from 8 to half of `model.patch`.")?;
    require_within("model.span", span, 8.0..=patch as f64 / 2.0)?;
    // The run's record of its checksum guards the encoder, so its file may move.
    let encoder =
        keys.inference("model.encoder", String::new(), ..).reads(Text::Encoder).free_on_resume().means(
            "The frozen encoder: `timm/NAME`, a folder, a file, `custom` for a program's own, or none.",
        )?;
    let layers = read_pyramid_layers(
        keys,
        "Without an encoder, the `[filters, side, stride]` of each layer of its own.",
    )?;
    keys.unused_if(!encoder.is_empty(), "`model.encoder` is set", "model.convolutions");
    let network = VideoNetConfig {
        span: span as f32,
        pretrained: Vec::new(),
        convolutions: if encoder.is_empty() { layers } else { Vec::new() },
        channels: keys.network("model.hidden_units", 1, 1..=512).means("The channels of the head.")?,
        embedding: keys
            .network("model.matching", 0, 1..=256)
            .means("The channels of the filters and of the attention.")?,
    };
    let encoder = Some(encoder).filter(|name| !name.is_empty());
    Ok(TrackerConfig { encoder, network, patch, params: TrackerParams::read(keys)? })
}
