//! The preset that a file starts from, if it names a Gymnasium environment and no base.

use anyhow::Result;
use foveate_env::games::{EnvSpec, Gym, VecEnv};

use super::entries::{self, Entries, get};
use super::layers;
use super::presets::Preset;

/// Asks the environment for its spaces, unless the file's keys or the id tell the preset.
///
/// The `overrides` count, since the environment may need its arguments.
pub(super) fn by_spaces(text: &str, overrides: &Entries) -> Result<Option<&'static str>> {
    let own = entries::from_toml(text)?;
    let is_open =
        ["base", "task"].iter().all(|key| get(&own, key).is_none()) && get(&own, "env.gym").is_some();
    if !is_open {
        return Ok(None);
    }
    let has_ppo_keys = own.iter().chain(overrides).any(|(key, _)| key.starts_with("ppo."));
    let env_keys = own.into_iter().chain(overrides.clone()).filter(|(key, _)| key.starts_with("env."));
    let file = layers::parse(Preset::named(Preset::FOR_VECTORS)?.text, None)?.0.with(env_keys.collect())?;
    let id = &file.env.gym;
    if id.is_empty() {
        return Ok(None);
    }
    let (preset, reason) = match Preset::for_gym(id) {
        _ if has_ppo_keys => ("ppo", "comes with keys of PPO"),
        Some(preset) => (preset, "is a game that has a preset"),
        // A config can be read where its environment is not installed. Training then says what is wrong.
        None => Gym::start(file.gym_options())
            .map_or((Preset::FOR_VECTORS, "did not open"), |gym| choose(gym.spec())),
    };
    tracing::info!("{id} {reason}, so the config starts from the preset `{preset}`");
    Ok(Some(preset))
}

fn choose(spec: EnvSpec) -> (&'static str, &'static str) {
    match (spec.action_space.n(), spec.shows_pictures()) {
        (None, _) => ("ppo", "takes continuous actions"),
        (Some(_), true) => ("dqn-pictures", "shows pictures"),
        (Some(_), false) => (Preset::FOR_VECTORS, "shows vectors"),
    }
}
