//! A policy as it plays in a test: with its statistics frozen.

use std::collections::BTreeMap;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::games::{Action, EnvSpec};
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::networks::Policy;
use foveate_models::nn::state_dict::{self, StateDict};

use super::actor::{Actor, Memory};
use super::config::PpoConfig;
use super::network::PolicyNetwork;
use crate::tasks::games::{EnvConfig, Episode, Game, Glimpse, Player};

impl Game for PpoConfig {
    fn env(&self) -> &EnvConfig {
        &self.env
    }

    fn player(&self, spec: EnvSpec, mut weights: StateDict, device: &Device) -> Result<Box<dyn Player>> {
        let network = PolicyNetwork::new(self, spec, device)?;
        let mut actor = Actor::new(self, spec, &network, device);
        actor.sensor.normaliser.restore(&mut weights)?;
        let rng = &mut keyed_rng(0, Purpose::Weights, 0);
        Ok(match network {
            PolicyNetwork::Ram(network) => {
                Box::new(PolicyPlayer::new(&state_dict::load(network.init(rng, device), weights)?, actor))
            }
            PolicyNetwork::Planes(network) => {
                Box::new(PolicyPlayer::new(&state_dict::load(network.init(rng, device), weights)?, actor))
            }
        })
    }
}

pub(super) struct PolicyPlayer<P> {
    policy: P,
    actor: Actor,
    memories: BTreeMap<usize, Memory>,
}

impl<P: Policy> PolicyPlayer<P> {
    pub(super) fn new(policy: &P, actor: Actor) -> Self {
        Self { policy: policy.clone(), actor, memories: BTreeMap::new() }
    }
}

impl<P: Policy + Sync> Player for PolicyPlayer<P> {
    fn act(&mut self, episodes: &[(usize, &Episode)], rng: &mut KeyedRng) -> Vec<Action> {
        let Self { policy, actor, memories: kept } = self;
        let memory = |&(instance, episode): &(usize, &Episode)| {
            kept.remove(&instance)
                .filter(|_| !episode.is_at_start())
                .unwrap_or_else(|| Memory::at_start(policy))
        };
        let mut memories = Vec::from_iter(episodes.iter().map(memory));
        let sights = memories.iter_mut().map(|memory| &mut memory.sight);
        let views = actor.sensor.view(episodes.iter().map(|&(_, episode)| episode).zip(sights));
        let (heads, state) = actor.step(policy, actor.sensor.normaliser.normalise(views), &memories);
        let decisions = actor.decide((&heads, state), &mut memories, actor.test_sampling, rng);
        kept.extend(episodes.iter().map(|&(instance, _)| instance).zip(memories));
        decisions.into_iter().map(|decision| decision.action).collect()
    }

    fn glimpse(&self, instance: usize, episode: &Episode) -> Option<Glimpse> {
        let carried = self.memories.get(&instance).filter(|_| !episode.is_at_start());
        Some(Glimpse {
            eye: self.actor.sensor.eye?,
            gaze: carried.map(|memory| memory.sight.gaze).unwrap_or_default(),
        })
    }
}
