//! The files of a run folder, and its lock.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::format::{self, FORMAT};
use crate::config::Config;
use crate::device::DeviceChoice;
use crate::error::{bad_input, require};
use crate::files;
use crate::train::{Evaluation, Setup};

/// What a finished run reports, and keeps in `result.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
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
        let config =
            Config::from_saved(&files::read_text(&file, 1)?).with_context(|| file.display().to_string())?;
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
        self.result_path().exists().then(|| files::read_json(&self.result_path())).transpose()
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
        require!(!path.is_file(), "{} is a file, not a folder", path.display());
        fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))?;
        run.require_vacant()?;
        let lock = run.lock()?;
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

    /// The system frees the lock when its process ends, however it ends.
    pub(super) fn lock(&self) -> Result<File> {
        let path = self.path.join(".lock");
        let file = File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
        match file.try_lock() {
            Ok(()) => Ok(file),
            Err(TryLockError::WouldBlock) => {
                Err(bad_input!("{} is in use: another process holds its lock", self.path.display()))
            }
            Err(TryLockError::Error(error)) => Err(error).context(format!("cannot lock {}", path.display())),
        }
    }

    /// A result belongs to the config that gave it, so it goes first.
    pub(super) fn reconfigure(&mut self, config: Config) -> Result<()> {
        if config != self.config {
            self.discard_result()?;
            files::write(&self.path.join("config.toml"), config.to_toml())?;
            self.config = config;
        }
        Ok(())
    }

    pub(super) fn discard_result(&self) -> Result<()> {
        let file = self.result_path();
        if file.exists() {
            fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))?;
        }
        Ok(())
    }

    /// `setup`, with the run's own data folder if it names none and that one is still there.
    pub(super) fn with_own_data(&self, setup: &Setup) -> Setup {
        let remembered = self.manifest.data.clone().filter(|folder| folder.exists());
        setup.clone().with_data(setup.data.clone().or(remembered))
    }

    /// Refuses an output path that would replace a file which the run needs.
    pub(crate) fn require_not_own_file(&self, output: &Path) -> Result<()> {
        let Ok(target) = output.canonicalize() else { return Ok(()) };
        let records =
            ["run.json", "config.toml", "metrics.jsonl", "result.json"].map(|name| self.path.join(name));
        let mut own = records
            .into_iter()
            .chain([Weights::Last, Weights::Best].map(|which| self.checkpoint_path(which)));
        let taken = own.any(|path| path.canonicalize().is_ok_and(|path| path == target));
        require!(!taken, "{} is one of the run's own files", output.display());
        require!(target.is_file(), "{} is not a plain file", output.display());
        Ok(())
    }

    pub(super) fn checkpoint_path(&self, weights: Weights) -> PathBuf {
        self.path.join("checkpoint").join(if weights == Weights::Last { "last.ckpt" } else { "best.ckpt" })
    }

    pub(super) fn result_path(&self) -> PathBuf {
        self.path.join("result.json")
    }
}
