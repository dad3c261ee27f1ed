//! A short training run that stays in memory, for studies of optimizers.

use std::time::Instant;

use anyhow::{Result, anyhow};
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

    /// The loss against the episodes or steps seen.
    pub(crate) fn curve(&self, name: &str) -> Series {
        let mut updates = 0;
        let point = |losses: &[f64]| {
            updates += losses.len() as u64;
            ((self.budget.seen(updates) - self.budget.warm_up) as f64, mean(losses))
        };
        Series::new(name, self.losses.chunks(self.losses.len().div_ceil(CURVE_POINTS)).map(point))
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
