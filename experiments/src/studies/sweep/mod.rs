//! Many runs and their statistics.
//!
//! A trial is an ordinary run folder that a child process continues with `foveate resume`. So a sweep
//! resumes as a run does, and a trial that crashes takes no other with it.

mod comparison;
mod folder;
mod launcher;
mod local;
mod plots;
mod results;
mod setting;
mod slurm;
mod summary;
mod tables;

use std::collections::BTreeSet;
use std::ops::Add;
use std::path::Path;

use anyhow::{Context, Result, ensure};

pub use comparison::ComparisonRow;
pub use launcher::Launcher;
pub use results::{Failure, SweepRow};
use setting::MAX_TRIALS;
pub use setting::{Setting, grid};
use slurm::Slurm;
pub use summary::Sweep;

use crate::error::require;
use crate::files;
use crate::keys::Usage;
use crate::outputs::require_free_folder;
use crate::work::Work;

/// Trains each setting with the seeds `0..seeds`, but for the trials that `out` already holds finished.
///
/// Writes `sweep.json`, `report.html`, tables and plots into `out`. A failed trial is listed in the result, and is no error.
pub fn run(settings: &[Setting], seeds: u64, out: &Path, launcher: &Launcher) -> Result<Sweep> {
    run_part(settings, &[], seeds, out, launcher)
}

/// Runs the trials of a part of a study, whose `others` settings share `out`.
pub(crate) fn run_part(
    settings: &[Setting],
    others: &[String],
    seeds: u64,
    out: &Path,
    launcher: &Launcher,
) -> Result<Sweep> {
    require!(
        settings.len().saturating_mul(seeds as usize) <= MAX_TRIALS,
        "the sweep is larger than the limit of {MAX_TRIALS} trials"
    );
    let mut warnings: BTreeSet<String> =
        settings.iter().flat_map(|setting| setting.config.warnings(Usage::Training)).collect();
    warnings.iter().for_each(|warning| tracing::warn!("{warning}"));

    require_free_folder(out, None)?;
    let absolute_out = std::path::absolute(out)?;
    let trials = folder::trials(settings, seeds, &absolute_out);
    trials.iter().try_for_each(folder::Trial::require_same_config)?;
    folder::require_none_left_out(&trials, others, &absolute_out)?;
    std::fs::create_dir_all(out).with_context(|| format!("cannot create {}", out.display()))?;
    let _lock = files::lock(out)?;
    trials.iter().try_for_each(|trial| trial.create(launcher))?;

    let slurm = launcher.slurm.as_ref().map(|options| Slurm::new(out, options, launcher));
    slurm.as_ref().map_or(Ok(()), Slurm::rejoin)?;
    let pending = folder::unfinished(&trials)?;
    tracing::info!("{} of {} trials are left to train", pending.len(), trials.len());
    match slurm {
        _ if pending.is_empty() => {}
        Some(slurm) => slurm.run(&pending)?,
        None => {
            let works = settings.iter().map(|setting| setting.config.training_work());
            let mean = || works.fold(Work::default(), Add::add) * (1.0 / settings.len() as f64);
            let device = launcher.device.for_work(mean);
            local::run(&pending, &Launcher { device, ..launcher.clone() })?
        }
    }
    ensure!(!launcher.stopped(), "the sweep stopped: the same command continues it");
    for warning in folder::mixed_data(settings, seeds, out) {
        tracing::warn!("{warning}");
        warnings.insert(warning);
    }
    Sweep::gather(settings, seeds, &warnings, out)
}
