//! What is done with a run: train, resume, evaluate and show.

use std::path::{Path, PathBuf};

use anyhow::Result;
use foveate_env::data::DataRecord;

use super::checkpoint::{Checkpoint, Progress};
use super::folder::{Run, RunResult, Weights};
use super::start::{initial_model, set_teacher, start};
use super::{report, runner};
use crate::config::Config;
use crate::error::{bad_input, require};
use crate::files;
use crate::keys::{LoadMode, Usage};
use crate::tasks::dqn::DqnConfig;
use crate::tasks::ppo::PpoConfig;
use crate::tasks::scenes::TrackConfig;
use crate::train::{Evaluation, Experiment, GazeTrace, Setup, Stopped};

impl Run {
    /// Trains in a new run folder, then evaluates and writes the report.
    pub fn train(path: &Path, config: &Config, seed: u64, setup: &Setup) -> Result<RunResult> {
        let initial = initial_model(config)?;
        // So one preset fine-tunes any video tracker.
        let config = &match &initial {
            Some((model, _)) => config.with_network_of(&model.config)?,
            None => config.clone(),
        };
        config.log_notices(Usage::Training);
        setup.warn_of_unused_parts(config.trainer());
        // Bad data must fail before the folder exists, or the next try would find it taken.
        let mut data = DataRecord::default();
        let mut experiment = start(config, initial, seed, setup, &mut data)?;
        set_teacher(experiment.as_mut(), config)?;
        let (run, _lock) = Self::create(path, config, seed, setup.choice, setup.data.as_deref())?;
        run.finish(experiment, Progress::default(), &data, setup)
    }

    /// Continues to the configured end. An override such as `train.episodes=N` extends a finished run.
    pub fn resume(mut self, overrides: &[String], setup: &Setup) -> Result<RunResult> {
        let _lock = files::lock(self.path())?;
        let config = self.config().with(overrides)?;
        config.log_notices(Usage::Training);
        let path = self.checkpoint_path(Weights::Last);
        let (mut experiment, progress, data) = if path.exists() {
            let Checkpoint { progress, mut data, state, .. } =
                self.checkpoint(Weights::Last, &config, LoadMode::Resume)?;
            let mut experiment = self.build(&config, &mut data, setup)?;
            let done = progress.updates;
            require!(
                done <= experiment.budget().updates,
                "`train.{}` is below the {done} updates of {}",
                config.trainer().unit.name(),
                path.display()
            );
            experiment.restore(state).map_err(|error| bad_input!("{}: {error}", path.display()))?;
            (experiment, progress, data)
        } else {
            self.require_nothing_to_lose()?;
            let mut data = DataRecord::of_format(self.format());
            let experiment =
                start(&config, initial_model(&config)?, self.seed(), &self.with_own_data(setup), &mut data)?;
            (experiment, Progress::default(), data)
        };
        set_teacher(experiment.as_mut(), &config)?;
        self.reconfigure(config)?;
        self.finish(experiment, progress, &data, setup)
    }

    /// Scores saved weights on the test episodes of `seed`, which defaults to the run's own.
    ///
    /// The `overrides` may change the environment. `trace` gets a JSON line for each episode.
    pub fn evaluate(
        &self,
        weights: Weights,
        overrides: &[String],
        seed: Option<u64>,
        trace: Option<&Path>,
        setup: &Setup,
    ) -> Result<Evaluation> {
        let config = self.config();
        let has_trace = config.task::<TrackConfig>().is_some()
            || config.task::<PpoConfig>().is_some()
            || config.task::<DqnConfig>().is_some();
        require!(trace.is_none() || has_trace, "only the runs of games and of the task `track` have a trace");
        trace.map_or(Ok(()), |path| self.as_input().require_replaceable(path))?;
        let config = config.with(overrides)?;
        let (experiment, data) = self.load(&self.checkpoint_path(weights), &config, setup)?;
        config.log_notices(Usage::Evaluation);
        let mut lines = GazeTrace(trace.map(|_| String::new()));
        let seed = seed.unwrap_or(self.seed());
        let evaluation = experiment.evaluate(seed, &mut lines)?;
        trace.zip(lines.0).map_or(Ok(()), |(path, lines)| files::write(path, lines))?;
        self.completed(evaluation, &config, seed, &data, setup)
    }

    /// With the starting weights as a baseline, and with all its warnings, which are logged.
    fn completed(
        &self,
        mut evaluation: Evaluation,
        config: &Config,
        seed: u64,
        data: &DataRecord,
        setup: &Setup,
    ) -> Result<Evaluation> {
        if self.start_path().exists() {
            let (start, _) = self.load(&self.start_path(), config, setup)?;
            evaluation
                .baselines
                .insert("initial".to_owned(), start.evaluate(seed, &mut GazeTrace::default())?.score);
            evaluation.warn_if_worse_than("initial");
        }
        let scores_images = evaluation.by_class.is_some() || evaluation.detection.is_some();
        evaluation.warnings.extend(data.caveat().filter(|_| scores_images));
        evaluation.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        Ok(evaluation)
    }

    /// Redraws `report.html` and `episodes.gif` from the last checkpoint, and returns their paths.
    pub fn show(&self, setup: &Setup) -> Result<Vec<PathBuf>> {
        let (experiment, data) = self.load(&self.checkpoint_path(Weights::Last), self.config(), setup)?;
        report::write(self, experiment.as_ref(), &self.test(experiment.as_ref(), &data, setup)?)
    }

    fn test(&self, experiment: &dyn Experiment, data: &DataRecord, setup: &Setup) -> Result<Evaluation> {
        self.completed(
            experiment.evaluate(self.seed(), &mut GazeTrace::default())?,
            self.config(),
            self.seed(),
            data,
            setup,
        )
    }

    /// The result comes before the report, whose failure then costs nothing else.
    fn finish(
        &self,
        mut experiment: Box<dyn Experiment>,
        progress: Progress,
        data: &DataRecord,
        setup: &Setup,
    ) -> Result<RunResult> {
        let name = self.path().display();
        let train_and_test = || {
            let progress = runner::train(self, experiment.as_mut(), progress, data, setup)?;
            let eval = match self.test(experiment.as_ref(), data, setup) {
                Err(error) if error.is::<Stopped>() => {
                    anyhow::bail!(
                        "stopped and saved before the test ended: `foveate resume` continues {name}"
                    )
                }
                eval => eval?,
            };
            Ok((progress, eval))
        };
        let (progress, eval) = setup.catch_device_failure(train_and_test, || self.way_back())?;
        let result = RunResult {
            run: self.path().to_owned(),
            device: setup.choice.to_string(),
            seed: self.seed(),
            seconds: progress.seconds,
            updates: progress.updates,
            eval,
        };
        self.write_result(&result)?;
        let draw = || report::write(self, experiment.as_ref(), &result.eval);
        if let Err(error) = setup.catch_device_failure(draw, String::new) {
            tracing::warn!("there is no new report, and `foveate show` tries again: {error:#}");
        }
        Ok(result)
    }

    fn way_back(&self) -> String {
        let last = self.checkpoint_path(Weights::Last);
        match last.exists() {
            true => format!("`foveate resume` continues from the last checkpoint, {}", last.display()),
            false => {
                format!("There is no checkpoint yet: `foveate resume` starts {} anew", self.path().display())
            }
        }
    }

    /// Without `last.ckpt` training starts anew, and would replace `best.ckpt` and the result.
    fn require_nothing_to_lose(&self) -> Result<()> {
        let [last, best] = [Weights::Last, Weights::Best].map(|which| self.checkpoint_path(which));
        if !best.exists() {
            require!(
                !self.result_path().exists(),
                "{} is missing, and a new start would replace the results of this finished run. To start anew, delete {}.",
                last.display(),
                self.result_path().display()
            );
            return Ok(());
        }
        // Format 1 could be killed between its first validation and its first checkpoint.
        let interval = self.config().trainer().checkpoint_interval;
        let was_killed_early = self.format() == 1
            && !self.result_path().exists()
            && self.checkpoint(Weights::Best, self.config(), LoadMode::AsSaved)?.progress.updates <= interval;
        require!(
            was_killed_early,
            "{} is missing, and a new start would overwrite {}. To go on from that checkpoint, copy it to \
             last.ckpt. To start anew, delete it and result.json.",
            last.display(),
            best.display()
        );
        Ok(())
    }

    fn build(&self, config: &Config, data: &mut DataRecord, setup: &Setup) -> Result<Box<dyn Experiment>> {
        config.build_recorded(self.seed(), &self.with_own_data(setup), data)
    }

    /// An experiment under `config` with the weights of the checkpoint `path`, and how it reads its data.
    fn load(&self, path: &Path, config: &Config, setup: &Setup) -> Result<(Box<dyn Experiment>, DataRecord)> {
        let Checkpoint { mut data, state, .. } = self.checkpoint_at(path, config, LoadMode::Evaluate)?;
        // No update is made, so a program's own optimizer need not be there.
        let mut experiment = self.build(&config.without_section("optimizer")?, &mut data, setup)?;
        experiment
            .restore(state.for_evaluation())
            .map_err(|error| bad_input!("{}: {error}", path.display()))?;
        Ok((experiment, data))
    }
}
