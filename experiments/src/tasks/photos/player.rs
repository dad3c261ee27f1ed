//! A trained agent of any kind, apart from its training.

use anyhow::Result;
use foveate_env::data::DataRecord;
use foveate_env::data::video::Frame;
use foveate_env::rng::{Purpose, keyed_rng};
use foveate_models::nn::state_dict::{self, StateDict};

use super::agent::{Looking, PhotoAgent};
use super::anomaly::AnomalyAgent;
use super::config::{Kind, PhotoConfig};
use super::decisions::Decisions;
use super::encoder::PhotoEncoder;
use super::episode::Episode;
use super::evidence::EvidenceAgent;
use super::gfnet::GfNetAgent;
use crate::train::Setup;

/// Looks at a frame that is shrunk to [`PhotoConfig::max_side`].
pub(crate) type Player = Box<dyn Fn(&Frame, &Decisions) -> Episode + Send + Sync>;

pub(crate) fn open_player(
    config: PhotoConfig,
    classes: usize,
    weights: StateDict,
    data: &mut DataRecord,
    setup: &Setup,
) -> Result<Player> {
    let encoder = PhotoEncoder::open(config, data, setup)?;
    match (encoder.config.kind, classes) {
        (Kind::Gfnet, _) => player(GfNetAgent::new(encoder, classes), weights),
        (Kind::Evidence, 1) => player(AnomalyAgent::new(encoder, data)?, weights),
        (Kind::Evidence, _) => player(EvidenceAgent::new(encoder, classes, data)?, weights),
    }
}

fn player(agent: impl PhotoAgent, weights: StateDict) -> Result<Player> {
    let network = agent.network(&mut keyed_rng(0, Purpose::Weights, 0), &agent.encoder().device);
    let network = state_dict::load(network, weights)?;
    Ok(Box::new(move |frame, decisions| {
        let rng = &mut keyed_rng(0, Purpose::Baseline, 0);
        let looking = Looking { plan: decisions.plan.as_ref(), is_random: false, rng };
        agent.play(&network, std::slice::from_ref(frame), looking).remove(0)
    }))
}
