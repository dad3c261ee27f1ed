//! The one training loop: metrics, validation, checkpoints, progress and stopping.

use std::time::Instant;

use anyhow::{Result, bail};
use burn::prelude::*;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::checkpoint::{Checkpoint, Progress};
use super::metrics::{LogRow, Metrics};
use super::{Run, Weights};
use crate::report;
use crate::train::{Experiment, Setup, merit};

const BAR: &str = "{bar:24} {human_pos}/{human_len} {prefix}, {per_sec:0}, {eta} left {msg}";

/// Trains from `progress` to the end of the budget, or fails after saving if asked to stop.
pub(super) fn train(
    run: &Run,
    experiment: &mut dyn Experiment,
    progress: Progress,
    setup: &Setup,
) -> Result<Progress> {
    let (budget, total) = (experiment.budget(), experiment.budget().updates);
    if progress.updates < total {
        run.discard_result()?;
        experiment.log_path();
    }
    let bar = ProgressBar::new(budget.seen(total)).with_position(budget.seen(progress.updates));
    let bar = bar.with_prefix(run.config.0.unit());
    let bar = bar.with_style(ProgressStyle::with_template(BAR)?).with_finish(ProgressFinish::AndClear);
    bar.reset_eta();
    let mut runner = Runner {
        run,
        experiment,
        metrics: Metrics::open(run.path(), progress.log_bytes)?,
        loss_sum: Tensor::from_data([progress.window.0], &setup.device),
        progress,
        clock: Instant::now(),
        bar,
    };

    let settings = &run.config.0;
    for update in runner.progress.updates + 1..=total {
        let is_due = |every: u64| update % every == 0 || update == total;
        runner.advance()?;
        if is_due(settings.log.every) || is_due(settings.eval.every) {
            runner.log(is_due(settings.eval.every))?;
        }
        let stop = setup.stopped() && update < total;
        if is_due(settings.checkpoint.every) || stop {
            runner.save(Weights::Last)?;
        }
        if stop {
            bail!(
                "stopped and saved at update {update} of {total}: `foveate resume` continues {}",
                run.path().display()
            );
        }
    }
    Ok(runner.progress)
}

struct Runner<'a> {
    run: &'a Run,
    experiment: &'a mut dyn Experiment,
    metrics: Metrics,
    progress: Progress,
    /// It stays on the device until a row is due.
    loss_sum: Tensor<1>,
    /// Runs since `progress.seconds` was last brought up to date.
    clock: Instant,
    bar: ProgressBar,
}

impl Runner<'_> {
    fn advance(&mut self) -> Result<()> {
        self.loss_sum = self.loss_sum.clone() + self.experiment.advance(self.progress.updates)?;
        self.progress.updates += 1;
        self.progress.window.1 += 1;
        self.bar.inc(self.experiment.budget().per_update);
        Ok(())
    }

    fn log(&mut self, validate: bool) -> Result<()> {
        let (update, budget) = (self.progress.updates, self.experiment.budget());
        self.experiment.check(update)?;
        let zero = self.loss_sum.zeros_like();
        let sum: f32 = std::mem::replace(&mut self.loss_sum, zero).into_scalar();
        let loss = f64::from(sum) / std::mem::take(&mut self.progress.window).1 as f64;
        anyhow::ensure!(
            loss.is_finite(),
            "the loss is not finite at update {update}; try a lower `optimizer.lr`"
        );
        let validation = validate.then(|| self.experiment.validate()).transpose()?;
        let lr = self.run.config.0.optimizer.rate(update - 1, budget.updates);
        let seen = [(self.run.config.0.unit().to_owned(), budget.seen(update))].into();
        self.metrics.append(&LogRow { update, seen, loss, lr, validation })?;

        let Some(score) = validation else { return Ok(()) };
        let metric = self.experiment.metric();
        let message = format!("validation {} {}", metric.replace('_', " "), report::score(metric, score));
        if self.bar.is_hidden() {
            tracing::info!("update {update} of {}: loss {loss:.4}, {message}", budget.updates);
        }
        self.bar.set_message(format!("| {message}"));
        if self.progress.best_score.is_none_or(|best| merit(metric, score) > merit(metric, best)) {
            self.progress.best_score = Some(score);
            self.save(Weights::Best)?;
        }
        Ok(())
    }

    fn save(&mut self, which: Weights) -> Result<()> {
        self.experiment.check(self.progress.updates)?;
        self.progress.window.0 = self.loss_sum.clone().into_scalar();
        self.progress.log_bytes = self.metrics.sync()?;
        self.progress.seconds += std::mem::replace(&mut self.clock, Instant::now()).elapsed().as_secs_f64();
        let (config, progress) = (self.run.config.clone(), self.progress.clone());
        let mut state = self.experiment.save();
        // A second copy of the frames could cost more time and disk than all the rest of the run.
        state.frames.take_if(|_| which == Weights::Best);
        Checkpoint { config, seed: self.run.seed(), progress, state }.write(&self.run.checkpoint_path(which))
    }
}
