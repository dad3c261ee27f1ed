//! The limits of a config's values.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use anyhow::Result;
use foveate_env::data::DigitTask;
use foveate_models::encoder::shapes;
use foveate_models::optimizers::Rule;

use super::dqn::Explore;
use super::{Method, Settings, TaskKind};
use crate::error::require;

const MAX_UNITS: usize = 4096;
const MAX_UPDATES: u64 = 1_000_000_000_000;
/// The most memory that a batch's activations, or the pool, may need.
const MAX_GIB: f64 = 4.0;

pub(crate) fn within<T: PartialOrd + Debug>(key: &str, value: T, range: RangeInclusive<T>) -> Result<()> {
    require!(
        range.contains(&value),
        "`{key}` must be from {:?} to {:?}, but is {value:?}",
        range.start(),
        range.end()
    );
    Ok(())
}

pub(crate) fn fits(keys: &str, floats: usize) -> Result<()> {
    let gib = floats as f64 * 4.0 / f64::from(1 << 30);
    require!(gib <= MAX_GIB, "{keys} would need {gib:.1} GiB, and the limit is {MAX_GIB} GiB");
    Ok(())
}

fn layers_within(key: &str, layers: usize, sizes: &[usize], largest: usize) -> Result<()> {
    require!(layers <= 16, "`{key}` has more layers than the limit of 16");
    sizes.iter().try_for_each(|&size| within(key, size, 1..=largest))
}

impl Settings {
    pub(super) fn validate(&self) -> Result<()> {
        let Self { env, model, train, eval, .. } = self;
        within(
            "env.max_steps",
            env.max_steps,
            1..=if self.task == TaskKind::Dqn { 1_000_000 } else { 10_000 },
        )?;
        let narrowest = match (self.task, env.puzzle) {
            (TaskKind::Images, _) => 8,
            (_, DigitTask::Single) => 28,
            // Wherever one digit lies, a second must fit beside it.
            _ => 84,
        };
        within("env.canvas", env.canvas, narrowest..=1000)?;
        within("env.distort", env.distort, 0.0..=3.0)?;
        within("env.clutter", env.clutter, 0..=1000)?;
        within("env.glimpses", env.glimpses, 2..=100)?;
        within("env.shift", env.shift, 0..=14)?;
        within("model.patch", model.patch, 1..=if model.matching > 0 { 512 } else { 64 })?;
        within("model.scales", model.scales, 1..=6)?;
        within("model.patch_units", model.patch_units, 1..=MAX_UNITS)?;
        within("model.gaze_units", model.gaze_units, 1..=MAX_UNITS)?;
        within("model.glimpse_units", model.glimpse_units, 1..=MAX_UNITS)?;
        within("model.hidden_units", model.hidden_units, 1..=MAX_UNITS)?;
        within("model.patch_gain", model.patch_gain, 1e-3..=1e3)?;
        within("model.gaze_scale", model.gaze_scale, 1e-3..=1e3)?;
        within("model.location_std", model.location_std, 1e-3..=10.0)?;
        within("model.context", model.context, 0..=self.scene().width)?;
        within("train.episodes", train.episodes, 1..=MAX_UPDATES)?;
        within("train.batch", train.batch, 1..=65_536)?;
        within("train.examples", train.examples, 0..=10_000_000)?;
        within("train.discount", train.discount, 0.0..=1.0)?;
        within("train.reinforce_weight", train.reinforce_weight, 0.0..=1e3)?;
        within("train.spread_weight", train.spread_weight, 0.0..=1e3)?;
        within("train.spread_reach", train.spread_reach, 0.0..=1.0)?;
        within("train.guide_weight", train.guide_weight, 0.0..=1e3)?;
        within("train.early_weight", train.early_weight, 0.0..=1e3)?;
        within("train.std_decay", train.std_decay, 0.01..=1.0)?;
        within("train.lambda", train.lambda, 0.0..=1.0)?;
        within("train.entropy_weight", train.entropy_weight, 0.0..=1e3)?;
        within("eval.episodes", eval.episodes, 1..=1_000_000)?;
        within("eval.validation", eval.validation, 1..=1_000_000)?;
        within("eval.every", eval.every, 1..=MAX_UPDATES)?;
        within("log.every", self.log.every, 1..=MAX_UPDATES)?;
        within("checkpoint.every", self.checkpoint.every, 1..=MAX_UPDATES)?;
        self.optimizer.validate()?;
        self.validate_convolutions()?;
        self.validate_scene()?;
        if self.task == TaskKind::Dqn {
            return self.validate_dqn();
        }
        fits("the widest layer of `model`, with its gradient and optimizer,", 4 * self.largest_weight())?;

        let rows = train.batch * self.longest_episode();
        fits("`train.batch` with this model", train.batch * self.floats_per_episode())?;
        if train.method == Method::Pool {
            within("train.pool", train.pool, 1..=10_000)?;
            fits("`train.pool` with this batch", train.pool * rows * 4)?;
        }
        let (finite, remedy) = match self.task {
            task if task.classifies() => {
                let placed = task == TaskKind::Digits && (env.canvas, env.clutter) != (28, 0);
                (
                    !placed && env.shift == 0 && env.distort == 0.0,
                    "plain images with `env.shift=0` and `env.distort=0`",
                )
            }
            _ => (train.examples > 0, "a fixed set of `train.examples`"),
        };
        require!(
            finite || self.optimizer.rule != Rule::Gd,
            "`optimizer.rule` gd needs a finite data set, but these scenes are generated: use sgd, or {remedy}"
        );
        Ok(())
    }

    /// What depends on the game's frames is checked once it is open.
    fn validate_dqn(&self) -> Result<()> {
        let Self { env, model, train, dqn, .. } = self;
        within("env.copies", env.copies, 1..=1024)?;
        within("env.stack", env.stack, 1..=64)?;
        within("env.sticky", env.sticky, 0.0..=1.0)?;
        within("env.timeout", env.timeout, 1..=86_400)?;
        layers_within(
            "model.convolutions",
            model.convolutions.len(),
            model.convolutions.as_flattened(),
            1024,
        )?;
        layers_within("model.hidden", model.hidden.len(), &model.hidden, MAX_UNITS)?;
        within("dqn.every", dqn.every, 1..=10_000)?;
        within("dqn.start", dqn.start, 0..=10_000_000)?;
        within("dqn.explore_steps", dqn.explore_steps, 1..=MAX_UPDATES)?;
        let most = if dqn.explore == Explore::Epsilon { 1.0 } else { 1e6 };
        within("dqn.explore_from", dqn.explore_from, 0.0..=most)?;
        within("dqn.explore_to", dqn.explore_to, 0.0..=most)?;
        within("dqn.explore_test", dqn.explore_test, 0.0..=most)?;
        within("train.steps", train.steps, 1..=MAX_UPDATES)?;
        require!(
            train.steps >= dqn.warm_up() + dqn.every,
            "`train.steps` is {}, which ends before learning begins at `dqn.start` = {}",
            train.steps,
            dqn.warm_up()
        );
        require!(
            self.optimizer.rule != Rule::Gd,
            "`optimizer.rule` gd needs a finite data set, and a game has none"
        );
        Ok(())
    }

    fn validate_convolutions(&self) -> Result<()> {
        for (key, shape, layers) in self.convolutions() {
            layers_within(key, layers.len(), layers.as_flattened(), 1024)?;
            let [_, height, width] = shape;
            require!(shapes(shape, layers).is_some(), "`{key}` do not fit their input of {height}×{width}");
        }
        Ok(())
    }
}
