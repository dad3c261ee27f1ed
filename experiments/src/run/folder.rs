//! The files of a run folder, and its lock.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use foveate_env::FORMAT;
use foveate_env::data::read_text;
use serde::{Deserialize, Serialize};

use super::format;
use crate::config::Config;
use crate::device::DeviceChoice;
use crate::error::{bad_input, require};
use crate::files;
use crate::outputs::{Inputs, require_free_folder};
use crate::train::{Evaluation, Setup};

/// What a finished run reports, and keeps in `result.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunResult {
    /// The run folder.
    pub run: PathBuf,
    /// The device that finished the run.
    pub device: String,
    /// The run's seed.
    pub seed: u64,
    /// Time spent on training and validation, over all resumes.
    pub seconds: f64,
    /// Updates made.
    pub updates: u64,
    /// The last weights on the test episodes.
    pub eval: Evaluation,
}

/// Which of a run's two checkpoints to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weights {
    /// The latest.
    Last,
    /// The one with the best validation score.
    Best,
}

/// While this file exists, `result.json` is that of an earlier config or budget.
const UNFINISHED: &str = "unfinished";

/// The content of `run.json`. A folder is a run once this file exists.
#[derive(Debug, Serialize, Deserialize)]
struct Manifest {
    format: u32,
    command: Vec<String>,
    versions: BTreeMap<String, String>,
    device: String,
    seed: u64,
    data: Option<PathBuf>,
}

/// A folder that holds one training run.
#[derive(Debug)]
pub struct Run {
    path: PathBuf,
    manifest: Manifest,
    config: Config,
}

impl Run {
    /// Opens an existing run.
    pub fn open(path: &Path) -> Result<Self> {
        let file = path.join("run.json");
        require!(file.exists(), "{} is not a run folder: it has no run.json", path.display());
        let manifest: serde_json::Value = files::read_json(&file)?;
        format::require_known(manifest["format"].as_u64().unwrap_or_default())
            .with_context(|| file.display().to_string())?;
        let manifest =
            serde_json::from_value(manifest).map_err(|error| bad_input!("{}: {error}", file.display()))?;
        let file = path.join("config.toml");
        let config = Config::from_saved(&read_text(&file, 1)?).with_context(|| file.display().to_string())?;
        Ok(Self { path: path.to_owned(), manifest, config })
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The config in `config.toml`.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The seed of all the run's random streams.
    pub fn seed(&self) -> u64 {
        self.manifest.seed
    }

    /// The result, if the run has finished.
    pub fn outcome(&self) -> Result<Option<RunResult>> {
        let is_finished = self.result_path().exists() && !self.path.join(UNFINISHED).exists();
        is_finished.then(|| files::read_json(&self.result_path())).transpose()
    }

    /// Makes a run that has not started, and returns it with its lock.
    pub(crate) fn create(
        path: &Path,
        config: &Config,
        seed: u64,
        device: DeviceChoice,
        data: Option<&Path>,
    ) -> Result<(Self, File)> {
        let manifest = Manifest {
            format: FORMAT,
            command: std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect(),
            versions: [("foveate", env!("CARGO_PKG_VERSION")), ("burn", "0.22.1")]
                .map(|(k, v)| (k.into(), v.into()))
                .into(),
            device: device.to_string(),
            seed,
            data: data.map(std::path::absolute).transpose()?,
        };
        let run = Self { path: path.to_owned(), manifest, config: config.clone() };
        require_free_folder(path, Some(path))?;
        fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))?;
        run.require_vacant()?;
        let lock = files::lock(path)?;
        // Another process may have filled the folder before we held the lock.
        run.require_vacant()?;
        files::write(&path.join("config.toml"), config.to_toml())?;
        files::write_json(&path.join("run.json"), &run.manifest)?;
        Ok((run, lock))
    }

    /// Accepts an empty folder, or what a kill left of this very creation.
    fn require_vacant(&self) -> Result<()> {
        let path = self.path.display();
        require!(
            !self.path.join("run.json").exists(),
            "{path} already holds a run: `foveate resume` continues it"
        );
        for entry in fs::read_dir(&self.path)? {
            let entry = entry?;
            let ours = match entry.file_name().to_str() {
                Some("config.toml") => fs::read(entry.path())? == self.config.to_toml().as_bytes(),
                name => matches!(name, Some(".lock" | "config.toml.partial" | "run.json.partial")),
            };
            require!(ours, "{path} is not empty, and a run needs a folder of its own");
        }
        Ok(())
    }

    pub(super) fn reconfigure(&mut self, config: Config) -> Result<()> {
        if config != self.config {
            self.mark_unfinished()?;
            files::write(&self.path.join("config.toml"), config.to_toml())?;
            self.config = config;
        }
        Ok(())
    }

    /// An earlier result stays until a newer one replaces it, but no longer counts as the run's outcome.
    pub(super) fn mark_unfinished(&self) -> Result<()> {
        if self.result_path().exists() {
            files::write(
                &self.path.join(UNFINISHED),
                "result.json is from before the last `foveate resume`.\n",
            )?;
        }
        Ok(())
    }

    pub(super) fn write_result(&self, result: &RunResult) -> Result<()> {
        files::write_json(&self.result_path(), result)?;
        let marker = self.path.join(UNFINISHED);
        if marker.exists() {
            fs::remove_file(&marker).with_context(|| format!("cannot remove {}", marker.display()))?;
        }
        Ok(())
    }

    /// The format in which the run was begun.
    pub(super) fn format(&self) -> u32 {
        self.manifest.format
    }

    /// `setup`, with the run's own data folder if it names none and that one is still there.
    pub(super) fn with_own_data(&self, setup: &Setup) -> Setup {
        let remembered = self.manifest.data.clone().filter(|folder| folder.exists());
        setup.clone().with_data(setup.data.clone().or(remembered))
    }

    /// The inputs of a command that reads only this run.
    pub(crate) fn as_input(&self) -> Inputs<'_> {
        Inputs { files: Vec::new(), run: Some(&self.path), force: false }
    }

    pub(super) fn checkpoint_path(&self, weights: Weights) -> PathBuf {
        self.path.join("checkpoint").join(if weights == Weights::Last { "last.ckpt" } else { "best.ckpt" })
    }

    /// The weights that `train.init` gave it.
    pub(super) fn start_path(&self) -> PathBuf {
        self.path.join("checkpoint/start.ckpt")
    }

    pub(super) fn result_path(&self) -> PathBuf {
        self.path.join("result.json")
    }
}
