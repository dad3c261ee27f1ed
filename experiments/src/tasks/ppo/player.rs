//! A policy as it plays in a test: greedily, and with its statistics frozen.

use std::collections::BTreeMap;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::games::{Action, EnvSpec};
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::networks::Policy;
use foveate_models::nn::state_dict::{self, StateDict};

use super::actor::{Actor, Memory, Sampling};
use super::config::PpoConfig;
use super::network::PolicyNetwork;
use crate::tasks::games::RetinaConfig;
use crate::tasks::games::{EnvConfig, Episode, Game, Player};

impl Game for PpoConfig {
    fn env(&self) -> &EnvConfig {
        &self.env
    }

    fn player(&self, spec: EnvSpec, mut weights: StateDict, device: &Device) -> Result<Box<dyn Player>> {
        let network = PolicyNetwork::new(self, spec, device)?;
        let mut actor = Actor::new(self, spec, &network, device);
        actor.sensor.restore(&mut weights)?;
        let rng = &mut keyed_rng(0, Purpose::Weights, 0);
        Ok(match network {
            PolicyNetwork::Retina(network) => {
                Box::new(PolicyPlayer::new(&state_dict::load(network.init(rng, device), weights)?, actor))
            }
            PolicyNetwork::Whole(network) => {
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

    fn memory(&self, instance: usize, episode: &Episode) -> Memory {
        let carried = self.memories.get(&instance).filter(|_| !episode.is_at_start());
        carried.cloned().unwrap_or_else(|| Memory::at_start(&self.policy))
    }
}

impl<P: Policy + Sync> Player for PolicyPlayer<P> {
    fn act(&mut self, episodes: &[(usize, &Episode)], rng: &mut KeyedRng) -> Vec<Action> {
        let Self { policy, actor, .. } = &*self;
        let memories =
            Vec::from_iter(episodes.iter().map(|&(instance, episode)| self.memory(instance, episode)));
        let views = actor
            .sensor
            .view(episodes.iter().zip(&memories).map(|(&(_, episode), memory)| (episode, memory.gaze)));
        let (heads, state) = actor.step(policy, actor.sensor.normalise(views), &memories);
        let mut actions = Vec::new();
        for (decision, &(instance, _)) in
            actor.decide(&heads, state, Sampling::Greedy, rng).into_iter().zip(episodes)
        {
            self.memories.insert(instance, decision.memory);
            actions.push(decision.action);
        }
        actions
    }

    fn gaze(&self, instance: usize, episode: &Episode) -> Option<(RetinaConfig, [f32; 2])> {
        Some((self.actor.sensor.retina?, self.memory(instance, episode).gaze))
    }
}
