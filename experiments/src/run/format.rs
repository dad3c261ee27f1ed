//! The versions of run folders and checkpoints, and the migrations between them. `docs/runs.md` lists them.

use anyhow::{Context, Result};
use foveate_env::FORMAT;
use foveate_models::nn::state_dict::StateDict;

use crate::error::require;
use crate::train::TrainState;

/// Format 1 numbered the parameters in the order of their modules' fields. This is that order, frozen.
const FORMAT_1_FIELDS: [&str; 23] = [
    "network",
    "glimpse",
    "convolutions",
    "layers",
    "matcher",
    "features",
    "freedom",
    "scales",
    "patch",
    "gaze",
    "mix",
    "core",
    "lower",
    "upper",
    "context",
    "state",
    "measure",
    "location",
    "baseline",
    "action",
    "hidden",
    "output",
    "weight",
];

pub(super) fn require_known(format: u64) -> Result<()> {
    require!(
        format <= u64::from(FORMAT),
        "its format {format} is newer than this foveate, which reads {FORMAT}: upgrade foveate"
    );
    require!(format > 0, "it has no format version");
    Ok(())
}

/// Brings the state of a checkpoint in `format` up to [`FORMAT`], in memory.
pub(super) fn migrate(mut state: TrainState, format: u32) -> Result<TrainState> {
    if format < 2 {
        state.optimizer = optimizer_by_name(state.optimizer, &state.weights)?;
    }
    Ok(state)
}

/// From keys such as `6.moment0` to keys such as `core.weight/moment0`.
fn optimizer_by_name(optimizer: StateDict, weights: &StateDict) -> Result<StateDict> {
    // A part of a name is a field, or an index into a list of layers. `bias` comes last.
    let rank = |part: &str| {
        let field = FORMAT_1_FIELDS.iter().position(|&field| field == part);
        field.or(part.parse().ok()).unwrap_or(usize::MAX)
    };
    let mut names: Vec<&String> = weights.keys().collect();
    names.sort_by_cached_key(|name| name.split('.').map(rank).collect::<Vec<_>>());

    let by_name = |key: &str| {
        let (index, entry) = key.split_once('.')?;
        Some(format!("{}/{entry}", names.get(index.parse::<usize>().ok()?)?))
    };
    let rename = |(key, data): (String, _)| {
        Ok((by_name(&key).with_context(|| format!("its optimizer state `{key}` has no parameter"))?, data))
    };
    optimizer.into_iter().map(rename).collect()
}
