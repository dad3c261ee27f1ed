//! What is done with a run: train, resume, evaluate and show.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::changes::require_same_network;
use super::checkpoint::Progress;
use super::folder::{Run, RunResult, Weights};
use super::weights::load_model;
use super::{report, runner};
use crate::config::{Config, LoadMode, TaskConfig};
use crate::error::{bad_input, require};
use crate::train::{Evaluation, Experiment, Setup, TrainState};
use crate::{files, registry};

impl Run {
    /// Trains in a new run folder, then evaluates and writes the report.
    pub fn train(path: &Path, config: &Config, seed: u64, setup: &Setup) -> Result<RunResult> {
        config.log_notices();
        // Bad data must fail before the folder exists, or the next try would find it taken.
        let mut experiment = registry::build(config, seed, setup)?;
        load_initial_weights(experiment.as_mut(), config)?;
        let (run, _lock) = Self::create(path, config, seed, setup.choice, setup.data.as_deref())?;
        run.finish(experiment, Progress::default(), setup)
    }

    /// Continues to the configured end. An override such as `train.episodes=N` extends a finished run.
    pub fn resume(mut self, overrides: &[String], setup: &Setup) -> Result<RunResult> {
        let _lock = self.lock()?;
        let config = self.config().with(overrides)?;
        config.log_notices();
        let mut experiment = registry::build(&config, self.seed(), &self.with_own_data(setup))?;
        let path = self.checkpoint_path(Weights::Last);
        let progress = if path.exists() {
            let checkpoint = self.checkpoint(Weights::Last, &config, LoadMode::Resume)?;
            let done = checkpoint.progress.updates;
            require!(
                done <= experiment.budget().updates,
                "`train.{}` is below the {done} updates of {}",
                config.resolve().runner.unit,
                path.display()
            );
            experiment
                .restore(checkpoint.state)
                .map_err(|error| bad_input!("{}: {error}", path.display()))?;
            checkpoint.progress
        } else {
            load_initial_weights(experiment.as_mut(), &config)?;
            Progress::default()
        };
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
        let is_tracking = matches!(self.config().resolve().task, TaskConfig::Track(_));
        require!(trace.is_none() || is_tracking, "only tracking runs have a trace");
        let config = self.config().with(overrides)?;
        let experiment = self.load(weights, &config, setup)?;
        config.log_notices();
        trace.map_or(Ok(()), |path| self.require_not_own_file(path))?;
        let mut lines = String::new();
        let evaluation = experiment.evaluate(seed.unwrap_or(self.seed()), &mut |ball, gaze| {
            if trace.is_some() {
                lines += &format!("{}\n", serde_json::json!({ "ball": ball, "gaze": gaze }));
            }
        })?;
        trace.map_or(Ok(()), |path| files::write(path, lines))?;
        Ok(evaluation)
    }

    /// Redraws `report.html` and `episodes.gif` from the last checkpoint, and returns their paths.
    pub fn show(&self, setup: &Setup) -> Result<Vec<PathBuf>> {
        let experiment = self.load(Weights::Last, self.config(), setup)?;
        report::write(self, experiment.as_ref(), &experiment.evaluate(self.seed(), &mut |_, _| ())?)
    }

    fn finish(
        &self,
        mut experiment: Box<dyn Experiment>,
        progress: Progress,
        setup: &Setup,
    ) -> Result<RunResult> {
        let progress = runner::train(self, experiment.as_mut(), progress, setup)?;
        let eval = experiment.evaluate(self.seed(), &mut |_, _| ())?;
        report::write(self, experiment.as_ref(), &eval)?;
        let result = RunResult {
            run: self.path().to_owned(),
            device: setup.choice.to_string(),
            seed: self.seed(),
            seconds: progress.seconds,
            updates: progress.updates,
            eval,
        };
        files::write_json(&self.result_path(), &result)?;
        Ok(result)
    }

    /// An experiment under `config` with saved weights.
    fn load(&self, weights: Weights, config: &Config, setup: &Setup) -> Result<Box<dyn Experiment>> {
        let checkpoint = self.checkpoint(weights, config, LoadMode::Evaluate)?;
        let mut experiment = registry::build(config, self.seed(), &self.with_own_data(setup))?;
        experiment
            .restore(checkpoint.state.for_evaluation())
            .map_err(|error| bad_input!("{}: {error}", self.checkpoint_path(weights).display()))?;
        Ok(experiment)
    }
}

/// Gives a new experiment the weights that `train.init` names, if it names any.
fn load_initial_weights(experiment: &mut dyn Experiment, config: &Config) -> Result<()> {
    let Some(source) = config.resolve().runner.initial_weights else { return Ok(()) };
    let name = source.display().to_string();
    let model = load_model(&source, Weights::Last).context("`train.init`")?;
    require_same_network(&model.config, config, &name).context("`train.init`")?;
    experiment
        .restore(TrainState { weights: model.weights, ..TrainState::default() })
        .map_err(|error| bad_input!("`train.init`: {name}: {error}"))
}
