//! The sizes and the weights of the tracker's policy.

use std::path::Path;

use anyhow::{Context, Result};
use burn::prelude::*;
use foveate_env::rng::{Purpose, keyed_rng};
use foveate_models::networks::{TrackingPolicy, TrackingPolicyConfig};
use foveate_models::nn::state_dict::load;

use super::cues::{CONTEXT, CUES, MAX_OPTIONS, PULLS};
use super::look::Look;
use crate::error::bad_input;
use crate::exported::Exported;

pub(crate) const POLICY: TrackingPolicyConfig = TrackingPolicyConfig {
    options: MAX_OPTIONS,
    cues: CUES,
    context: CONTEXT,
    pulls: PULLS,
    looks: Look::ALL.len(),
    hints: 4,
    hidden: 64,
};

/// The exported `file`, or else the shipped policy.
pub(super) fn open_policy(file: Option<&Path>, device: &Device) -> Result<TrackingPolicy> {
    let exported = file
        .map_or_else(|| Exported::parse(include_bytes!("../../weights/policy.safetensors")), Exported::open);
    let policy = POLICY.init(&mut keyed_rng(0, Purpose::Weights, 0), device);
    let load = |file: Exported| {
        load(policy, file.weights).map_err(|error| bad_input!("it is no tracker's policy: {error}"))
    };
    exported.and_then(load).context("`tracker.policy`")
}
