//! Opens the environment that a config names.

use anyhow::Result;
use foveate_env::data::Split;
use foveate_env::games::catch::Catch;
use foveate_env::games::forage::Forage;
use foveate_env::games::search::Search;
use foveate_env::games::watch::Watch;
use foveate_env::games::{EnvSpec, Gym, ObsTransform, SyncVecEnv, VecEnv, VecEnvPool};
use foveate_env::rng::{Purpose, keyed_rng};
use rayon::prelude::*;

use super::config::{EnvConfig, GameSource};
use crate::error::{bad_input, require};
use crate::train::Setup;

const MAX_AUTOMATIC_WORKERS: usize = 8;
/// Fewer steps without a picture take less time than a message to a further worker.
const VECTOR_GAMES_PER_WORKER: usize = 16;

/// Instances for the episodes of `seed` and `purpose`.
pub(super) fn open(
    config: &EnvConfig,
    setup: &Setup,
    seed: u64,
    purpose: Purpose,
) -> Result<Box<dyn VecEnv>> {
    let is_training = purpose == Purpose::Train;
    let mut rng = keyed_rng(0, Purpose::Train, 0);
    Ok(match &config.game {
        GameSource::Catch => Box::new(SyncVecEnv::new(Catch::new(&mut rng))),
        GameSource::NumberedCatch => Box::new(SyncVecEnv::new(Catch::new(&mut rng)).numbered(seed, purpose)),
        GameSource::Forage => Box::new(SyncVecEnv::new(Forage::new(rng))),
        GameSource::Search => Box::new(SyncVecEnv::new(Search::default())),
        GameSource::Watch => Box::new(SyncVecEnv::new(Watch::default())),
        GameSource::Camera(source) => {
            let split = Split::ALL.into_iter().find(|split| split.purpose() == purpose);
            let split = split.expect("episodes are those of a split");
            Box::new(SyncVecEnv::new(source.game(split)?))
        }
        GameSource::Custom => setup.env.as_ref().ok_or_else(|| {
            bad_input!("`env.game` is custom, which needs a program that gives its game to `Setup::with_env`")
        })?(),
        GameSource::Gymnasium { options, workers } => {
            let count = |useful: usize| match *workers {
                0 => useful.clamp(1, rayon::current_num_threads().min(MAX_AUTOMATIC_WORKERS)),
                count => count,
            };
            let start = |count: usize| {
                (0..count).into_par_iter().map(|_| Gym::start(options.clone())).collect::<Result<Vec<_>, _>>()
            };
            let mut members =
                start(count(if is_training { config.num_envs / VECTOR_GAMES_PER_WORKER } else { 1 }))?;
            if is_training {
                members[0].warnings().iter().for_each(|warning| tracing::warn!("{warning}"));
            }
            if members[0].spec().shows_pictures() {
                members.extend(start(count(config.num_envs) - members.len())?);
            }
            Box::new(VecEnvPool::new(members))
        }
    })
}

/// Refuses spaces that no agent can play in.
pub(crate) fn obs_transform(config: &EnvConfig, spec: EnvSpec) -> Result<ObsTransform> {
    require!(
        spec.obs_bytes() > 0 && (1..=u16::MAX.into()).contains(&spec.action_space.outputs()),
        "an environment needs a value to observe and 1 to {} actions, but this one has {spec:?}",
        u16::MAX
    );
    Ok(ObsTransform::new(spec, config.grey, config.resize))
}

pub(super) fn warn_of_unused_keys(config: &EnvConfig, spec: EnvSpec) {
    let channels = spec.obs_shape.channels;
    if config.resize.is_some() && !spec.shows_pictures() {
        tracing::warn!("`env.resize` has no effect, since the observations are no pictures");
    }
    if config.grey && channels != 3 {
        tracing::warn!("`env.grey` has no effect, since the observations' channels are {channels} and not 3");
    }
}
