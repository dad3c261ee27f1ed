//! A short training run that stays in memory, for studies of optimizers.

use std::time::Instant;

use anyhow::{Result, anyhow};
use foveate_env::metrics::Summary;
use foveate_models::nn::state_dict;

use crate::config::Config;
use crate::report::Series;
use crate::train::{Budget, Metric, Setup};

/// The most points of a loss curve. Each is the mean of the updates since the last.
const CURVE_POINTS: usize = 50;

pub(crate) struct ShortRun {
    losses: Vec<f64>,
    budget: Budget,
    pub(crate) metric: Metric,
    /// On validation episodes.
    pub(crate) score: f64,
    pub(crate) weight_norm: f64,
    /// The median time of the optimizer's step alone.
    pub(crate) ms_per_step: f64,
}

impl ShortRun {
    /// Makes `updates` updates. There is no result if they diverge.
    pub(crate) fn run(config: &Config, seed: u64, updates: u64, setup: &Setup) -> Result<Option<Self>> {
        let mut experiment = config.build(seed, setup)?;
        experiment.set_updates(updates);
        let mut losses = Vec::new();
        let mut times = Vec::new();
        for update in 0..updates {
            let (loss, gradient) = experiment.gradient(update)?;
            losses.push(f64::from(loss.into_scalar::<f32>()));
            let sync = || setup.device.sync().map_err(|error| anyhow!("the device failed: {error}"));
            sync()?;
            let start = Instant::now();
            experiment.step(update, gradient);
            sync()?;
            times.push(start.elapsed().as_secs_f64() * 1e3);
            if experiment.check(update + 1).is_err() {
                return Ok(None);
            }
        }
        times.sort_by(f64::total_cmp);
        let squares: f64 = state_dict::save(&experiment.parameters())
            .values()
            .flat_map(|data| data.iter::<f64>())
            .map(|x| x * x)
            .sum();
        let score = experiment.validate()?;
        Ok(Some(Self {
            losses,
            budget: experiment.budget(),
            metric: experiment.metric(),
            score,
            weight_norm: squares.sqrt(),
            ms_per_step: times[times.len() / 2],
        }))
    }

    /// The mean over the last tenth of the updates.
    pub(crate) fn final_loss(&self) -> f64 {
        mean(&self.losses[self.losses.len() * 9 / 10..])
    }

    /// The loss against the episodes or steps seen: the mean over some seeds' `runs`, with its 95% interval.
    pub(crate) fn curve(runs: &[Self], name: &str) -> Series {
        let Self { losses, budget, .. } = &runs[0];
        let stride = losses.len().div_ceil(CURVE_POINTS);
        let point = |start: usize| {
            let end = losses.len().min(start + stride);
            let seeds = Vec::from_iter(runs.iter().map(|run| mean(&run.losses[start..end])));
            let [low, high] = Summary::untrimmed(&seeds).map_or([f64::NAN; 2], |all| [all.low, all.high]);
            ((budget.seen(end as u64) - budget.warm_up) as f64, [mean(&seeds), low, high])
        };
        Series::with_intervals(name, &Vec::from_iter((0..losses.len()).step_by(stride).map(point)))
    }

    /// The mean of a `value` over some seeds' `runs`.
    pub(crate) fn mean_of(runs: &[Self], value: fn(&Self) -> f64) -> f64 {
        mean(&Vec::from_iter(runs.iter().map(value)))
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
