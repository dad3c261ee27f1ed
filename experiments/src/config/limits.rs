//! The limits of a config's values.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use anyhow::Result;
use foveate_models::optim::Rule;

use super::{Method, Settings, TaskKind};
use crate::error::require;

const MAX_UNITS: usize = 4096;
const MAX_UPDATES: u64 = 1_000_000_000_000;
/// The most memory that a batch's activations, or the pool, may need.
const MAX_GIB: f64 = 4.0;

fn within<T: PartialOrd + Debug>(key: &str, value: T, range: RangeInclusive<T>) -> Result<()> {
    require!(
        range.contains(&value),
        "`{key}` must be from {:?} to {:?}, but is {value:?}",
        range.start(),
        range.end()
    );
    Ok(())
}

fn fits(keys: &str, floats: usize) -> Result<()> {
    let gib = floats as f64 * 4.0 / f64::from(1 << 30);
    require!(gib <= MAX_GIB, "{keys} would need {gib:.1} GiB, and the limit is {MAX_GIB} GiB");
    Ok(())
}

impl Settings {
    pub(super) fn validate(&self) -> Result<()> {
        let Self { env, model, train, eval, .. } = self;
        within("env.max_steps", env.max_steps, 1..=10_000)?;
        within("env.canvas", env.canvas, 28..=1000)?;
        within("env.clutter", env.clutter, 0..=1000)?;
        within("env.glimpses", env.glimpses, 2..=100)?;
        within("env.shift", env.shift, 0..=14)?;
        within("model.patch", model.patch, 1..=64)?;
        within("model.scales", model.scales, 1..=6)?;
        within("model.patch_units", model.patch_units, 1..=MAX_UNITS)?;
        within("model.gaze_units", model.gaze_units, 1..=MAX_UNITS)?;
        within("model.glimpse_units", model.glimpse_units, 1..=MAX_UNITS)?;
        within("model.hidden_units", model.hidden_units, 1..=MAX_UNITS)?;
        within("model.patch_gain", model.patch_gain, 1e-3..=1e3)?;
        within("model.gaze_scale", model.gaze_scale, 1e-3..=1e3)?;
        within("model.location_std", model.location_std, 1e-3..=10.0)?;
        within("train.episodes", train.episodes, 1..=MAX_UPDATES)?;
        within("train.batch", train.batch, 1..=65_536)?;
        within("train.examples", train.examples, 0..=10_000_000)?;
        within("train.discount", train.discount, 0.0..=1.0)?;
        within("train.reinforce_weight", train.reinforce_weight, 0.0..=1e3)?;
        within("train.spread_weight", train.spread_weight, 0.0..=1e3)?;
        within("train.spread_reach", train.spread_reach, 0.0..=1.0)?;
        within("eval.episodes", eval.episodes, 1..=1_000_000)?;
        within("eval.validation", eval.validation, 1..=1_000_000)?;
        within("eval.every", eval.every, 1..=MAX_UPDATES)?;
        within("log.every", self.log.every, 1..=MAX_UPDATES)?;
        within("checkpoint.every", self.checkpoint.every, 1..=MAX_UPDATES)?;
        self.optimizer.validate()?;

        let rows = train.batch * self.longest_episode();
        fits("`train.batch` with this model", train.batch * self.floats_per_episode())?;
        if train.method == Method::Pool {
            within("train.pool", train.pool, 1..=10_000)?;
            fits("`train.pool` with this batch", train.pool * rows * 4)?;
        }
        let (finite, remedy) = match self.task {
            TaskKind::Digits => {
                ((env.canvas, env.clutter, env.shift) == (28, 0, 0), "plain digits with `env.shift=0`")
            }
            _ => (train.examples > 0, "a fixed set of `train.examples`"),
        };
        require!(
            finite || self.optimizer.rule != Rule::Gd,
            "`optimizer.rule` gd needs a finite data set, but these scenes are generated: use sgd, or {remedy}"
        );
        Ok(())
    }

    /// How many episodes an evaluation plays at once, within about 128 MiB.
    pub(crate) fn eval_batch(&self) -> usize {
        ((1 << 25) / self.floats_per_episode()).clamp(1, 250)
    }

    fn longest_episode(&self) -> usize {
        match self.task {
            TaskKind::Track => self.env.max_steps.min(78),
            TaskKind::Digits => self.env.glimpses,
            TaskKind::Custom => self.env.max_steps,
        }
    }

    /// The values in the largest single buffer of an update: the scenes, or the widest layer.
    pub(crate) fn largest_buffer(&self) -> usize {
        let model = &self.model;
        let layers = [
            model.retina().outputs(1) + 2,
            model.patch_units + model.gaze_units,
            model.glimpse_units + model.hidden_units,
            model.core.gates() * model.hidden_units,
        ];
        self.train.batch
            * layers
                .iter()
                .fold(self.env.canvas.pow(2), |most, width| most.max(width * self.longest_episode()))
    }

    /// The scene, the retina's widest crop with its indices, the activations of every step, and their gradients.
    fn floats_per_episode(&self) -> usize {
        let model = &self.model;
        let glimpse =
            model.retina().outputs(1) + 2 * (model.patch_units + model.gaze_units + model.glimpse_units);
        self.env.canvas.pow(2)
            + 4 * (model.patch << (model.scales - 1)).pow(2)
            + self.longest_episode() * (glimpse + (4 + model.core.gates()) * model.hidden_units)
    }
}
