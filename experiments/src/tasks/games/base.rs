//! The preset that a file starts from, if it names a Gymnasium environment and no base.

use foveate_env::games::{EnvSpec, Gym, VecEnv};

use super::config::read_gym;
use crate::keys::entries::{get, word};
use crate::keys::{Entries, Keys};

/// The base for an environment that shows vectors, or of which nothing is known.
const FOR_VECTORS: &str = "cartpole";

/// Asks the environment for its spaces, unless the file's `own` keys or the id tell the preset.
///
/// The `overrides` count, since the environment may need its arguments.
pub(crate) fn base_for(own: &Entries, overrides: &Entries) -> Option<&'static str> {
    let id = word(own, "env.gym")?;
    if let Some(task) = word(own, "task") {
        return (task != "ppo").then(|| by_id(&id).unwrap_or(FOR_VECTORS));
    }
    let all = [&own[..], overrides].concat();
    let has_ppo_keys = all.iter().any(|(key, _)| key.starts_with("ppo."));
    let options =
        read_gym(&mut Keys::new(all)).ok().flatten().filter(|_| get(overrides, "env.game").is_none());
    let Some(options) = options else { return Some(FOR_VECTORS) };
    let id = options.id.clone();
    let (preset, reason) = match by_id(&id) {
        _ if has_ppo_keys => ("ppo", "comes with keys of PPO"),
        Some(preset) => (preset, "is a game that has a preset"),
        // A config can be read where its environment is not installed. Training then says what is wrong.
        None => Gym::start(options).map_or((FOR_VECTORS, "did not open"), |gym| by_spaces(gym.spec())),
    };
    tracing::info!("{id} {reason}, so the config starts from the preset `{preset}`");
    Some(preset)
}

fn by_id(id: &str) -> Option<&'static str> {
    let id = id.to_lowercase();
    let (module, name) = id.split_once(':').unwrap_or(("", &id));
    match name {
        _ if module == "ale_py" || name.starts_with("ale/") || name.contains("noframeskip") => Some("pong"),
        _ if name.starts_with("minatar/") => Some("minatar-breakout"),
        _ => None,
    }
}

fn by_spaces(spec: EnvSpec) -> (&'static str, &'static str) {
    match (spec.action_space.n(), spec.shows_pictures()) {
        (None, _) => ("ppo", "takes continuous actions"),
        (Some(_), true) => ("dqn-pictures", "shows pictures"),
        (Some(_), false) => (FOR_VECTORS, "shows vectors"),
    }
}
