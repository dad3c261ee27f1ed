//! The one training loop: metrics, validation, checkpoints, progress and stopping.

use std::time::Instant;

use anyhow::{Result, bail, ensure};
use burn::prelude::*;
use foveate_env::data::DataRecord;

use super::checkpoint::{Checkpoint, Progress};
use super::folder::{Run, Weights};
use super::metrics::Metrics;
use crate::train::{self, Experiment, LogRow, Setup, Stopped, TrainerConfig, Unit};

/// Trains from `progress` to the end of the budget, or fails after saving if asked to stop.
pub(super) fn train(
    run: &Run,
    experiment: &mut dyn Experiment,
    mut progress: Progress,
    data: &DataRecord,
    setup: &Setup,
) -> Result<Progress> {
    progress.early_end.take_if(|_| run.config().trainer().patience.is_none());
    if let Some(end) = progress.early_end {
        tracing::info!("training ends early, at update {end}: `--set train.patience=0` goes on");
        experiment.set_updates(end.min(experiment.budget().updates));
    }
    let total = experiment.budget().updates;
    if progress.updates < total {
        run.mark_unfinished()?;
        experiment.log_start();
    }
    let mut runner = Runner::new(run, experiment, progress, data, setup)?;
    match runner.train() {
        Err(error) if error.is::<Stopped>() => {
            let update = runner.progress.updates;
            if update > runner.saved_updates {
                runner.save(Weights::Last)?;
            }
            let run = run.path().display();
            bail!("stopped and saved at update {update} of {total}: `foveate resume` continues {run}");
        }
        result => result.map(|()| runner.progress),
    }
}

struct Runner<'a> {
    run: &'a Run,
    experiment: &'a mut dyn Experiment,
    config: &'a TrainerConfig,
    metrics: Metrics,
    progress: Progress,
    data: &'a DataRecord,
    setup: &'a Setup,
    /// The updates in `last.ckpt`.
    saved_updates: u64,
    /// It stays on the device until a row is due.
    loss_sum: Tensor<1>,
    /// Runs since `progress.seconds` was last brought up to date.
    clock: Instant,
    /// When the last row was written, and how much had been seen by then.
    last_row: (Instant, u64),
    /// The last validation score, in words.
    note: String,
}

impl<'a> Runner<'a> {
    fn new(
        run: &'a Run,
        experiment: &'a mut dyn Experiment,
        progress: Progress,
        data: &'a DataRecord,
        setup: &'a Setup,
    ) -> Result<Self> {
        let budget = experiment.budget();
        Ok(Self {
            run,
            experiment,
            config: run.config().trainer(),
            metrics: Metrics::open(run, progress.log_bytes)?,
            loss_sum: Tensor::from_data([progress.window.0], &setup.device),
            saved_updates: progress.updates,
            last_row: (Instant::now(), if progress.updates == 0 { 0 } else { budget.seen(progress.updates) }),
            progress,
            data,
            setup,
            clock: Instant::now(),
            note: String::new(),
        })
    }

    fn train(&mut self) -> Result<()> {
        if self.config.initial_weights.is_some()
            && self.progress.best_score.is_none()
            && self.data.format() > 2
        {
            self.keep_start()?;
        }
        // A stop during a validation leaves its row to the resume.
        if self.progress.window.1 > 0 && self.is_due(self.config.validation_interval) {
            self.log_and_save()?;
        }
        while self.progress.updates < self.experiment.budget().updates {
            self.update()?;
            self.log_and_save()?;
            self.report();
            self.setup.stop.check()?;
        }
        Ok(())
    }

    /// The weights that training starts from are the best until they are beaten, and a baseline of the test.
    fn keep_start(&mut self) -> Result<()> {
        let (score, metric) = (self.experiment.validate()?, self.experiment.metric());
        tracing::info!(
            "the starting weights have the validation {} {}",
            metric.label(),
            metric.format(score)
        );
        // Until `last.ckpt` has their score, a resume does all this again.
        self.checkpoint(Weights::Best)?.write(&self.run.start_path())?;
        self.save(Weights::Last)?;
        self.progress.best_score = Some(score);
        self.save(Weights::Best)?;
        self.save(Weights::Last)
    }

    fn report(&self) {
        let budget = self.experiment.budget();
        let [done, total] = [self.progress.updates, budget.updates].map(|updates| budget.seen(updates));
        self.setup.report(train::Progress {
            unit: self.config.unit.name(),
            done,
            total: Some(total),
            note: &self.note,
        });
    }

    fn is_due(&self, interval: u64) -> bool {
        let update = self.progress.updates;
        update.is_multiple_of(interval) || update == self.experiment.budget().updates
    }

    fn log_and_save(&mut self) -> Result<()> {
        let validate = self.is_due(self.config.validation_interval);
        if validate || self.is_due(self.config.log_interval) {
            self.log(validate)?;
        }
        if self.is_due(self.config.checkpoint_interval) {
            self.save(Weights::Last)?;
        }
        Ok(())
    }

    fn update(&mut self) -> Result<()> {
        self.loss_sum = self.loss_sum.clone() + self.experiment.update(self.progress.updates)?;
        self.progress.updates += 1;
        self.progress.window.1 += 1;
        self.progress.stats.merge(self.experiment.take_stats());
        Ok(())
    }

    fn log(&mut self, validate: bool) -> Result<()> {
        let update = self.progress.updates;
        let budget = self.experiment.budget();
        self.experiment.check(update)?;
        let loss = f64::from(self.loss_sum.clone().into_scalar::<f32>()) / self.progress.window.1 as f64;
        ensure!(loss.is_finite(), "the loss is not finite at update {update}; try a lower `optimizer.lr`");
        let seen = budget.seen(update);
        let speed = (seen - self.last_row.1) as f64 / self.last_row.0.elapsed().as_secs_f64();
        // So `best.ckpt` never stands alone, unless `last.ckpt` was deleted.
        if validate && self.saved_updates == 0 {
            self.save(Weights::Last)?;
        }
        let validation = validate.then(|| self.experiment.validate()).transpose()?;
        self.loss_sum = self.loss_sum.zeros_like();
        self.progress.window = (0.0, 0);
        let counts_steps = self.config.unit == Unit::Steps;
        let row = LogRow {
            update,
            episodes: (!counts_steps).then_some(seen),
            steps: counts_steps.then_some(seen),
            loss,
            lr: self.config.optimizer.rate(update - 1, budget.updates),
            validation,
            stats: std::mem::take(&mut self.progress.stats).means(),
            steps_per_second: Some(speed).filter(|_| counts_steps && seen > self.last_row.1),
        };
        self.metrics.append(&row)?;
        if self.setup.on_log(&row).is_break() {
            tracing::info!("a callback ends training at update {update}");
            self.experiment.set_updates(update);
        }
        if seen > self.last_row.1 {
            self.last_row = (Instant::now(), seen);
        }

        let Some(score) = validation else { return Ok(()) };
        let metric = self.experiment.metric();
        self.note = format!("validation {} {}", metric.label(), metric.format(score));
        if self.setup.progress.is_none() {
            tracing::info!("update {update} of {}: {}, {}", budget.updates, row.summary(), self.note);
        }
        if self.progress.best_score.is_none_or(|best| metric.objective(score) > metric.objective(best)) {
            self.progress.best_score = Some(score);
            self.progress.stale_validations = 0;
            return self.save(Weights::Best);
        }
        self.progress.stale_validations += 1;
        if self.config.patience.is_some_and(|patience| self.progress.stale_validations >= patience) {
            self.end_early();
        }
        Ok(())
    }

    /// One more interval lets a falling learning rate reach its end, which the last weights need.
    fn end_early(&mut self) {
        let end = self.progress.updates + self.config.validation_interval;
        if end < self.experiment.budget().updates {
            tracing::info!("validation has stopped improving, so training ends at update {end}");
            self.progress.early_end = Some(end);
            self.experiment.set_updates(end);
        }
    }

    fn save(&mut self, which: Weights) -> Result<()> {
        self.checkpoint(which)?.write(&self.run.checkpoint_path(which))?;
        if which == Weights::Last {
            self.saved_updates = self.progress.updates;
        }
        Ok(())
    }

    fn checkpoint(&mut self, which: Weights) -> Result<Checkpoint> {
        self.experiment.check(self.progress.updates)?;
        self.progress.window.0 = self.loss_sum.clone().into_scalar();
        self.progress.log_bytes = self.metrics.sync()?;
        self.progress.seconds += std::mem::replace(&mut self.clock, Instant::now()).elapsed().as_secs_f64();
        let mut state = self.experiment.save();
        // A second copy of the frames could cost more time and disk than all the rest of the run.
        state.frames.take_if(|_| which == Weights::Best);
        Ok(Checkpoint {
            config: self.run.config().clone(),
            seed: self.run.seed(),
            progress: self.progress.clone(),
            data: self.data.clone(),
            state,
        })
    }
}
