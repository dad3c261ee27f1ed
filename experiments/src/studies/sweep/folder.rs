//! The folder of a sweep: which trials it holds, and which are left to train.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::launcher::Launcher;
use super::setting::Setting;
use crate::config::Difference;
use crate::error::{bad_input, require};
use crate::run::{Run, Weights};

/// A run folder that a sweep is to hold.
pub(super) struct Trial<'a> {
    pub(super) path: PathBuf,
    setting: &'a Setting,
    seed: u64,
}

/// Seed by seed, so that a sweep which is cut short has met every setting.
pub(super) fn trials<'a>(settings: &'a [Setting], seeds: u64, out: &Path) -> Vec<Trial<'a>> {
    let trial = |seed, setting: &'a Setting| Trial { path: setting.trial(out, seed), setting, seed };
    (0..seeds).flat_map(|seed| settings.iter().map(move |setting| trial(seed, setting))).collect()
}

impl Trial<'_> {
    fn exists(&self) -> bool {
        self.path.join("run.json").exists()
    }

    /// Refuses a run that is already there with another config.
    pub(super) fn require_same_config(&self) -> Result<()> {
        if !self.exists() {
            return Ok(());
        }
        let differences = Run::open(&self.path)?.config().differences(&self.setting.config);
        let Some(Difference { key, ours, theirs }) = differences.first() else { return Ok(()) };
        let name = self.path.display();
        Err(bad_input!("{name} has `{key}` = {ours}, not {theirs}: give this sweep another folder"))
    }

    pub(super) fn create(&self, launcher: &Launcher) -> Result<()> {
        if !self.exists() {
            Run::create(
                &self.path,
                &self.setting.config,
                self.seed,
                launcher.device,
                launcher.data.as_deref(),
            )?;
        }
        Ok(())
    }
}

/// The folders of the `trials` that have no result yet.
pub(super) fn unfinished(trials: &[Trial]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for Trial { path, .. } in trials {
        if Run::open(path)?.outcome()?.is_none() {
            paths.push(path.clone());
        }
    }
    Ok(paths)
}

/// A warning for each setting whose seeds did not all read the same data in the same way.
pub(super) fn mixed_data(settings: &[Setting], seeds: u64, out: &Path) -> Vec<String> {
    let is_mixed = |setting: &&Setting| {
        let record = |seed| Some(Run::open(&setting.trial(out, seed)).ok()?.model(Weights::Last).ok()?.data);
        let mut records = (0..seeds).filter_map(record);
        ["env.folder", "env.gym"].iter().any(|key| !setting.config.text(key).is_empty())
            && records.next().is_some_and(|first| records.any(|other| other != first))
    };
    let warning = |setting: &Setting| {
        format!(
            "the seeds of {} may not compare: the data changed between them, or some keep an old preprocessing",
            setting.name
        )
    };
    settings.iter().filter(is_mixed).map(warning).collect()
}

/// Refuses a sweep whose report would leave out finished trials in `out`, but for the settings named `others`.
pub(super) fn require_none_left_out(trials: &[Trial], others: &[String], out: &Path) -> Result<()> {
    let entries =
        |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let settings = entries(out).filter(|folder| !others.iter().any(|name| folder.ends_with(name)));
    let is_trial =
        |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("seed-"));
    for run in settings.flat_map(|folder| entries(&folder)).filter(is_trial) {
        require!(
            !run.join("result.json").exists() || trials.iter().any(|trial| trial.path.as_os_str() == run),
            "{} is a finished trial that this sweep leaves out, so its report would be lost: keep the earlier \
             grid values and seeds, or give this sweep another folder",
            run.display()
        );
    }
    Ok(())
}
