//! What the task asks of an agent for photographs.

use anyhow::Result;
use burn::prelude::*;
use foveate_env::data::video::Frame;
use foveate_env::rng::KeyedRng;
use foveate_models::ops::Tensors;

use super::config::PhotoConfig;
use super::encoder::PhotoEncoder;
use super::episode::Episode;
use super::images::{Example, Images};
use super::plan::Plan;

pub(super) trait PhotoAgent: Send + Sync + 'static {
    type Network: Module + Send + Sync;
    /// All that the loss of one update depends on, beside the weights.
    type Batch: Tensors + Clone + Send;

    fn encoder(&self) -> &PhotoEncoder;

    fn network(&self, rng: &mut KeyedRng, device: &Device) -> Self::Network;

    /// Sets the weights that come from the data.
    fn initialise(&self, network: &mut Self::Network, images: &Images) -> Result<()>;

    fn collect(
        &self,
        network: &Self::Network,
        examples: Vec<Example>,
        update: u64,
        rng: &mut KeyedRng,
    ) -> Self::Batch;

    fn loss(network: &Self::Network, batch: Self::Batch, config: &PhotoConfig) -> Tensor<1>;

    /// The way of looking that the validation images reward most, if it has a choice.
    fn choose_plan(&self, _network: &Self::Network, _images: &Images) -> Result<Option<Plan>> {
        Ok(None)
    }

    /// How it looks under `plan`, in words, if it has a choice.
    fn describe(&self, _plan: Option<&Plan>) -> Option<String> {
        None
    }

    /// Looks at each frame.
    fn play(&self, network: &Self::Network, frames: &[Frame], looking: Looking) -> Vec<Episode>;

    /// The multiply-adds for an image on which it never stops early.
    fn most_multiply_adds(&self, network: &Self::Network, plan: Option<&Plan>) -> usize;
}

/// How an agent is to look.
pub(super) struct Looking<'a> {
    pub(super) plan: Option<&'a Plan>,
    /// Whether chance places its glimpses, as a baseline.
    pub(super) is_random: bool,
    pub(super) rng: &'a mut KeyedRng,
}
