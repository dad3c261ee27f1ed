//! Run folders: training in one, and using what it holds.

mod changes;
mod checkpoint;
mod folder;
mod metrics;
mod report;
mod runner;
mod tensorboard;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use foveate_models::nn::state_dict::StateDict;
use serde::{Deserialize, Serialize};

pub(crate) use changes::require_same_network;
pub(crate) use checkpoint::from_export;
pub use folder::Run;

use crate::config::Config;
use crate::error::{bad_input, require};
use crate::inference::predict::{Prediction, Predictor};
use crate::registry;
use crate::train::{Evaluation, Experiment, Setup, TrainState};
use crate::{files, inference};
use changes::LoadMode;
use checkpoint::Checkpoint;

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

impl Run {
    /// Trains in a new run folder, then evaluates and writes the report.
    pub fn train(path: &Path, config: &Config, seed: u64, setup: &Setup) -> Result<RunResult> {
        // Bad data must fail before the folder exists, or the next try would find it taken.
        let mut experiment = registry::build(config, seed, setup)?;
        inherit(experiment.as_mut(), config)?;
        let (run, _lock) = Self::create(path, config, seed, setup.choice, setup.data.as_deref())?;
        run.finish(experiment, None, setup)
    }

    /// Continues to the configured end. An override such as `train.episodes=N` extends a finished run.
    pub fn resume(mut self, overrides: &[String], setup: &Setup) -> Result<RunResult> {
        let _lock = self.lock()?;
        let config = self.config.with(overrides)?;
        let mut experiment = registry::build(&config, self.seed(), &self.remember_data(setup))?;
        let file = self.checkpoint_path(Weights::Last);
        let mut progress = None;
        if file.exists() {
            let checkpoint = self.checkpoint(Weights::Last, &config, LoadMode::Resume)?;
            let done = checkpoint.progress.updates;
            require!(
                done <= experiment.budget().updates,
                "`train.{}` is below the {done} updates of {}",
                config.0.unit(),
                file.display()
            );
            experiment
                .restore(checkpoint.state)
                .map_err(|error| bad_input!("{}: {error}", file.display()))?;
            progress = Some(checkpoint.progress);
        } else {
            inherit(experiment.as_mut(), &config)?;
        }
        self.reconfigure(config)?;
        self.finish(experiment, progress, setup)
    }

    /// Scores saved weights on the test episodes of `seed`, which defaults to the run's own.
    ///
    /// The `overrides` may change the environment. `trace` gets a JSON line for each tracking episode.
    pub fn evaluate(
        &self,
        weights: Weights,
        overrides: &[String],
        seed: Option<u64>,
        trace: Option<&Path>,
        setup: &Setup,
    ) -> Result<Evaluation> {
        require!(trace.is_none() || self.config.0.task.tracks(), "only tracking runs have a trace");
        let experiment = self.load(weights, &self.config.with(overrides)?, setup)?;
        trace.map_or(Ok(()), |path| self.require_foreign(path))?;
        let mut lines = String::new();
        let evaluation = experiment.evaluate(seed.unwrap_or(self.seed()), &mut |ball, gaze| {
            if trace.is_some() {
                lines += &format!("{}\n", serde_json::json!({ "ball": ball, "gaze": gaze }));
            }
        })?;
        trace.map_or(Ok(()), |path| files::write(path, lines))?;
        Ok(evaluation)
    }

    /// Labels image files with a classifier's saved weights, and draws each one's glimpses into `out`.
    pub fn predict(
        &self,
        weights: Weights,
        files: &[PathBuf],
        out: &Path,
        setup: &Setup,
    ) -> Result<Vec<Prediction>> {
        require!(self.config.0.task.classifies(), "{} is no classifier's run", self.path().display());
        let Checkpoint { config, state, .. } = self.checkpoint(weights, &self.config, LoadMode::Alone)?;
        let predictor = Predictor::new(&config.0, state, &setup.device)?;
        let predict = |(file, number): (&PathBuf, usize)| {
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            predictor.predict(file, out.join(format!("{number}-{stem:.40}-glimpses.png")))
        };
        files.iter().zip(1..).map(predict).collect()
    }

    /// Redraws `report.html` and `episodes.gif` from the last checkpoint, and returns their paths.
    pub fn show(&self, setup: &Setup) -> Result<Vec<PathBuf>> {
        let experiment = self.load(Weights::Last, &self.config, setup)?;
        report::write(self, experiment.as_ref(), &experiment.evaluate(self.seed(), &mut |_, _| ())?)
    }

    /// Writes saved weights as safetensors, with the config in the metadata.
    pub fn export(&self, weights: Weights, file: &Path) -> Result<()> {
        self.require_foreign(file)?;
        let (config, weights) = self.weights(weights)?;
        files::write(file, checkpoint::to_safetensors(&weights, ("config", config.to_toml()))?)
    }

    fn finish(
        &self,
        mut experiment: Box<dyn Experiment>,
        progress: Option<checkpoint::Progress>,
        setup: &Setup,
    ) -> Result<RunResult> {
        let progress = runner::train(self, experiment.as_mut(), progress.unwrap_or_default(), setup)?;
        let eval = experiment.evaluate(self.seed(), &mut |_, _| ())?;
        report::write(self, experiment.as_ref(), &eval)?;
        let (run, device) = (self.path().to_owned(), setup.choice.to_string());
        let outcome = RunResult {
            run,
            device,
            seed: self.seed(),
            seconds: progress.seconds,
            updates: progress.updates,
            eval,
        };
        files::write_json(&self.result_path(), &outcome)?;
        Ok(outcome)
    }

    /// An experiment under `config` with saved weights.
    fn load(&self, weights: Weights, config: &Config, setup: &Setup) -> Result<Box<dyn Experiment>> {
        let checkpoint = self.checkpoint(weights, config, LoadMode::Play)?;
        let mut experiment = registry::build(config, self.seed(), &self.remember_data(setup))?;
        let state =
            TrainState { optimizer: Default::default(), replay: Default::default(), ..checkpoint.state };
        experiment
            .restore(state)
            .map_err(|error| bad_input!("{}: {error}", self.checkpoint_path(weights).display()))?;
        Ok(experiment)
    }

    /// Reads a checkpoint, and refuses it if `config` differs from its own in a key that may not change.
    fn checkpoint(&self, weights: Weights, config: &Config, purpose: LoadMode) -> Result<Checkpoint> {
        let file = self.checkpoint_path(weights);
        let checkpoint = Checkpoint::read(&file, purpose == LoadMode::Resume)
            .with_context(|| file.display().to_string())?;
        require!(
            checkpoint.seed == self.seed(),
            "{} belongs to a run with the seed {}",
            file.display(),
            checkpoint.seed
        );
        purpose.allow(&checkpoint.config, config, &file.display().to_string())?;
        Ok(checkpoint)
    }

    /// Saved weights, with the config that trained them.
    pub(crate) fn weights(&self, weights: Weights) -> Result<(Config, StateDict)> {
        let Checkpoint { config, state, .. } = self.checkpoint(weights, &self.config, LoadMode::Alone)?;
        Ok((config, state.weights))
    }
}

/// Gives a new experiment the weights that `train.init` names, if it names any.
fn inherit(experiment: &mut dyn Experiment, config: &Config) -> Result<()> {
    let source = &config.0.train.init;
    if source.is_empty() {
        return Ok(());
    }
    let (saved, weights) = inference::saved(source.as_ref(), Weights::Last).context("`train.init`")?;
    require_same_network(&saved, config, source).context("`train.init`")?;
    experiment
        .restore(TrainState { weights, ..Default::default() })
        .map_err(|error| bad_input!("`train.init`: {source}: {error}"))
}
