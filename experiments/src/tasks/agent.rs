//! The keys of the attention agent, which several tasks share.

use std::ops::RangeInclusive;

use anyhow::Result;
use foveate_models::encoder::ConvSpec;
use foveate_models::networks::{PyramidConfig, RamConfig};
use foveate_models::nn::CellKind;
use foveate_models::sensor::{Pooling, Retina};
use serde::{Deserialize, Serialize};

use crate::error::{require, require_within};
use crate::keys::Keys;

pub(super) const MAX_UNITS: usize = 4096;
pub(super) const MAX_LAYERS: usize = 16;
/// The range of a weight of a term of the loss.
pub(super) const WEIGHTS: RangeInclusive<f64> = 0.0..=1e3;
/// The keys that only a retina of nested squares reads, in every task that has one.
pub(super) const RETINA_KEYS: &str =
    "model.patch model.scales model.pooling model.core model.patch_gain model.gaze_scale";

/// The value of `model.kind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Architecture {
    Ram,
    Dram,
    /// Fully connected layers on the whole image.
    Fc,
    /// Convolutions on the whole image, and then fully connected layers.
    Conv,
}

impl Architecture {
    pub(super) fn has_retina(self) -> bool {
        matches!(self, Self::Ram | Self::Dram)
    }

    /// As the cause for which a key has no effect.
    pub(super) fn as_cause(self) -> String {
        format!("`model.kind` is {self:?}").to_lowercase()
    }
}

/// The value of `env.first_gaze`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum FirstGaze {
    #[serde(alias = "center")]
    Centre,
    Random,
    /// On the object, with its box. Only for tracking.
    Target,
}

/// The value of `train.gaze`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Gaze {
    Learned,
    Random,
    /// Always at the centre. Only in games.
    #[default]
    Fixed,
}

impl Gaze {
    pub(super) fn read_for_images(keys: &mut Keys) -> Result<Self> {
        let gaze = keys
            .key("train.gaze", Self::Learned, ..)
            .means("Who chooses the gazes, in training and in tests: `learned` or `random`.")?;
        require!(gaze != Self::Fixed, "`train.gaze` fixed applies only to games");
        Ok(gaze)
    }
}

/// The standard deviation of sampled gazes, which falls linearly over the budget.
#[derive(Clone, Copy, Default)]
pub(crate) struct StdSchedule {
    start: f64,
    end: f64,
}

impl StdSchedule {
    pub(super) fn read(keys: &mut Keys) -> Result<Self> {
        let start = keys
            .key("model.location_std", 1.0, 1e-3..=10.0)
            .means("The σ of a sampled gaze, in half-widths of the image.")?;
        let decay = keys
            .training("train.std_decay", 1.0, 0.01..=1.0)
            .means("The share of the gaze's σ that is left at the end of training.")?;
        Ok(Self { start, end: decay * start })
    }

    pub(crate) fn at(self, progress: f64) -> f32 {
        (self.start + (self.end - self.start) * progress) as f32
    }
}

/// The retina and the widths of a recurrent agent, without an action head.
pub(super) fn read_ram(keys: &mut Keys, channels: usize, max_patch: usize) -> Result<RamConfig> {
    let retina = Retina {
        patch: keys
            .network("model.patch", 1, 1..=max_patch)
            .means("The side of the retina's smallest square.")?,
        scales: keys
            .network("model.scales", 1, 1..=6)
            .means("The retina's squares, each twice as wide as the last.")?,
        pooling: keys
            .inference("model.pooling", Pooling::Max, ..)
            .means("How the larger squares shrink: `max` or `mean`.")?,
    };
    let width = |keys: &mut Keys, name, meaning| keys.network(name, 1, 1..=MAX_UNITS).means(meaning);
    let config = RamConfig {
        retina,
        channels,
        patch_units: width(keys, "model.patch_units", "The width of the layer that reads the retina.")?,
        gaze_units: width(keys, "model.gaze_units", "The width of the layer that reads the gaze.")?,
        glimpse_units: width(keys, "model.glimpse_units", "The width of the glimpse network's output.")?,
        core: keys.network("model.core", CellKind::Lstm, ..).means("The recurrent cell: `lstm` or `rnn`.")?,
        hidden_units: width(keys, "model.hidden_units", "The width of the recurrent cell.")?,
        patch_gain: keys
            .network("model.patch_gain", 1.0, 1e-3..=1e3)
            .means("The scale of the retina's first weights. A lone pixel needs more than 1.")?
            as f32,
        gaze_scale: keys
            .network("model.gaze_scale", 1.0, 1e-3..=1e3)
            .means("The scale of the location head's output. Below 1, updates shake the gaze less.")?
            as f32,
        ..RamConfig::default()
    };
    keys.unused_if(retina.scales == 1, "`model.scales` is 1", "model.pooling");
    Ok(config)
}

pub(super) fn read_relative(keys: &mut Keys) -> Result<bool> {
    keys.network("model.relative", false, ..)
        .means("Whether the location head gives the move from the last gaze, and not the next gaze itself.")
}

pub(super) fn read_reinforce_weight(keys: &mut Keys) -> Result<f32> {
    Ok(keys
        .training("train.reinforce_weight", 1.0, WEIGHTS)
        .means("The weight of the gaze's policy gradient.")? as f32)
}

pub(super) fn read_discount(keys: &mut Keys) -> Result<f32> {
    Ok(keys.training("train.discount", 0.0, 0.0..=1.0).means("The discount γ of later rewards.")? as f32)
}

/// Reads `[filters, side, stride]` of each of some layers.
pub(super) fn read_convolutions(
    keys: &mut Keys,
    name: &'static str,
    meaning: &'static str,
) -> Result<Vec<ConvSpec>> {
    let layers: Vec<ConvSpec> = keys.network(name, Vec::new(), ..).means(meaning)?;
    require_layers(name, &layers).map(|()| layers)
}

/// Reads `model.convolutions`, as the layers of a feature pyramid's own encoder.
pub(super) fn read_pyramid_layers(keys: &mut Keys, meaning: &'static str) -> Result<Vec<ConvSpec>> {
    let layers = read_convolutions(keys, "model.convolutions", meaning)?;
    let cell = PyramidConfig::MAX_STRIDE;
    let stride = layers.iter().fold(1_usize, |product, &[.., stride]| product.saturating_mul(stride));
    let fits = |&[filters, kernel, stride]: &[usize; 3]| {
        filters <= 512 && (stride..=8).contains(&kernel) && (stride > 1 || kernel % 2 == 1)
    };
    require!(
        cell.is_multiple_of(stride) && layers.iter().all(fits),
        "`model.convolutions` needs at most 512 filters, strides whose product divides {cell}, \
        and kernels from the stride up to 8, odd at a stride of 1"
    );
    Ok(layers)
}

pub(super) fn require_layers(name: &str, layers: &[ConvSpec]) -> Result<()> {
    require!(layers.len() <= MAX_LAYERS, "`{name}` has more layers than the limit of {MAX_LAYERS}");
    layers.as_flattened().iter().try_for_each(|&size| require_within(name, size, 1..=1024))
}
