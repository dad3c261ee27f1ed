//! The keys that only the agent of stored runs reads.

use anyhow::Result;
use foveate_models::networks::{EvidencePooling, PhotoNetConfig};

use crate::error::require;
use crate::keys::Keys;
use crate::tasks::agent::{self, WEIGHTS};

#[derive(Clone)]
pub(super) struct GfNetConfig {
    /// Without classes, since the data set knows them.
    pub(super) network: PhotoNetConfig,
    pub(super) glance_coef: f32,
    pub(super) pg_coef: f32,
}

impl GfNetConfig {
    pub(super) const KEYS: &str = "model.gaze_stride model.gaze_scale model.saliency_weight model.evidence \
                                   train.early_weight train.reinforce_weight";

    /// `shared` has the sizes that all agents read.
    pub(super) fn read(keys: &mut Keys, shared: PhotoNetConfig) -> Result<Self> {
        let gaze_stride = keys
            .network("model.gaze_stride", 8, ..)
            .means("Under `gfnet`, the glance's pixels between two gazes: 2, 4, 8, 16 or 32.")?;
        require!(
            [2, 4, 8, 16, 32].contains(&gaze_stride),
            "`model.gaze_stride` must be 2, 4, 8, 16 or 32, but is {gaze_stride}"
        );
        let network = PhotoNetConfig {
            gaze_stride,
            gaze_scale: keys
                .network("model.gaze_scale", 1.0, 1e-3..=1e3)
                .means("Under `gfnet`, the weight of the learnt term in a gaze's logit.")?
                as f32,
            saliency_weight: keys
                .network("model.saliency_weight", 0.0, 0.0..=10.0)
                .means("Under `gfnet`, the weight of a gaze's rarity in its logit.")?
                as f32,
            pooling: keys
                .network("model.evidence", EvidencePooling::Max, ..)
                .means("Under `gfnet`, whether one glimpse can decide (`max`), or all vote (`sum`).")?,
            ..shared
        };
        Ok(Self {
            network,
            glance_coef: keys
                .training("train.early_weight", 0.0, WEIGHTS)
                .means("Under `gfnet`, the weight of the glance's own cross-entropy.")?
                as f32,
            pg_coef: agent::read_reinforce_weight(keys)?,
        })
    }
}
