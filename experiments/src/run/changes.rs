//! Refuses changes of a config that its saved tensors cannot follow.

use anyhow::Result;

use crate::config::{Config, Difference};
use crate::error::bad_input;
use crate::keys::LoadMode;

/// Refuses `config` for weights that were trained under `saved`, if it asks for another network.
pub(crate) fn require_same_network(saved: &Config, config: &Config, source: &str) -> Result<()> {
    require_allowed_changes(saved, config, LoadMode::Evaluate, source)
}

pub(super) fn require_allowed_changes(
    saved: &Config,
    config: &Config,
    mode: LoadMode,
    source: &str,
) -> Result<()> {
    let forbidden =
        saved.differences(config).into_iter().find(|difference| !saved.may_change(&difference.key, mode));
    let Some(Difference { key, ours, theirs }) = forbidden else { return Ok(()) };
    let what = if key.starts_with("model.") { "the architecture" } else { "that" };
    Err(bad_input!(
        "{source} was trained with `{key}` = {ours}, not {theirs}, and {what} cannot change within a run"
    ))
}
