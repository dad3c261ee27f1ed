//! What a user may set of the tracker's decisions.

use std::path::PathBuf;

use anyhow::Result;
use foveate_models::networks::VideoNetConfig;

use crate::keys::{Keys, Text};

#[derive(Clone)]
pub(crate) struct TrackerConfig {
    pub(crate) encoder: Option<String>,
    /// Without the pretrained maps until the encoder is open.
    pub(crate) network: VideoNetConfig,
    /// The side of a usual search region.
    pub(crate) patch: usize,
    pub(crate) params: TrackerParams,
}

/// Each field is described where its key is declared.
#[derive(Clone)]
pub(crate) struct TrackerParams {
    pub(crate) confidence: f32,
    pub(super) memory: Vec<f32>,
    pub(crate) pixel_price: f32,
    pub(crate) policy: Option<PathBuf>,
}

impl TrackerParams {
    pub(crate) fn read(keys: &mut Keys) -> Result<Self> {
        keys.retired(
            ["model.reach", "model.zoom_rate", "model.aspect_rate"],
            "a learnt policy has replaced it",
        );
        Ok(Self {
            confidence: keys
                .inference("model.confidence", 1.0, 0.0..=1.0)
                .free_on_resume()
                .means("An object is lost below this score.")? as f32,
            memory: keys
                .inference("model.memory", vec![0.0], (1..=8, 0.0..=1.0))
                .means("For each remembered frame, how often in a trusted frame it is replaced.")?
                .into_iter()
                .map(|rate| rate as f32)
                .collect(),
            pixel_price: keys
                .inference("tracker.pixel_price", 0.05, 0.0..=10.0)
                .free_on_resume()
                .means("The risk of missing the object that saving one search region's pixels is worth.")?
                as f32,
            policy: keys
                .inference("tracker.policy", String::new(), ..)
                .reads(Text::Path)
                .free_on_resume()
                .path_means("A policy that `export` wrote, in place of the shipped one.")?,
        })
    }
}
