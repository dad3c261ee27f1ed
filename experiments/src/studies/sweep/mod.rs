//! Many runs and their statistics.
//!
//! A trial is an ordinary run folder that a child process continues with `foveate resume`. So a sweep
//! resumes as a run does, and a trial that crashes takes no other with it.

mod launcher;
mod local;
mod setting;
mod slurm;
mod summary;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};

pub use launcher::Launcher;
use setting::MAX_TRIALS;
pub use setting::{Setting, grid};
pub use summary::{Failure, Sweep, SweepRow};

use crate::config::Difference;
use crate::error::{bad_input, require};
use crate::run::Run;

/// Trains each setting with the seeds `0..seeds`, but for the trials that `out` already holds finished.
///
/// Writes `sweep.json` and `report.html` into `out`. A failed trial is listed in the result, and is no error.
pub fn run(settings: &[Setting], seeds: u64, out: &Path, launcher: &Launcher) -> Result<Sweep> {
    require!(
        settings.len().saturating_mul(seeds as usize) <= MAX_TRIALS,
        "the sweep is larger than the limit of {MAX_TRIALS} trials"
    );
    for warning in settings.iter().flat_map(|setting| setting.config.warnings()).collect::<BTreeSet<_>>() {
        tracing::warn!("{warning}");
    }
    let mut pending = Vec::new();
    for (seed, setting) in (0..seeds).flat_map(|seed| settings.iter().map(move |setting| (seed, setting))) {
        let path = std::path::absolute(setting.trial(out, seed))?;
        if !path.join("run.json").exists() {
            Run::create(&path, &setting.config, seed, launcher.device, launcher.data.as_deref())?;
        }
        let run = Run::open(&path)?;
        if let Some(Difference { key, ours, theirs }) = run.config().differences(&setting.config).first() {
            return Err(bad_input!(
                "{} has `{key}` = {ours}, not {theirs}: give this sweep another folder",
                path.display()
            ));
        }
        if run.outcome()?.is_none() {
            pending.push(path);
        }
    }
    tracing::info!("{} of {} trials are left to train", pending.len(), settings.len() as u64 * seeds);
    match &launcher.slurm {
        _ if pending.is_empty() => {}
        Some(options) => slurm::run(&pending, out, options, launcher)?,
        None => local::run(&pending, launcher)?,
    }
    ensure!(!launcher.stopped(), "the sweep stopped: the same command continues it");
    Sweep::gather(settings, seeds, out)
}
