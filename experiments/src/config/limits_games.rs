//! The limits of the keys of DQN and PPO. What depends on a game's spaces is checked once it is open.

use anyhow::Result;
use foveate_models::optimizers::Rule;

use super::choices::{Architecture, Explore, TaskKind};
use super::file::ConfigFile;
use super::limits::{MAX_UNITS, MAX_UPDATES, layers_within, require_memory};
use crate::error::{require, require_within as within};

impl ConfigFile {
    pub(super) fn validate_game(&self) -> Result<()> {
        let Self { env, model, train, .. } = self;
        within("env.copies", env.copies, 1..=1024)?;
        within("env.workers", env.workers, 1..=64)?;
        within("env.resize", env.resize, 0..=1024)?;
        within("env.stack", env.stack, 1..=64)?;
        within("env.difference", env.difference, 0.0..=100.0)?;
        within("env.sticky", env.sticky, 0.0..=1.0)?;
        within("env.timeout", env.timeout, 1..=86_400)?;
        for (name, value) in &env.kwargs {
            let arrives = toml::Value::try_from(serde_json::json!(value)).is_ok() && !value.is_datetime();
            require!(arrives, "`env.kwargs.{name}` may be no date, and no number that is not finite");
        }
        layers_within(
            "model.convolutions",
            model.convolutions.len(),
            model.convolutions.as_flattened(),
            1024,
        )?;
        layers_within("model.hidden", model.hidden.len(), &model.hidden, MAX_UNITS)?;
        within("train.steps", train.steps, 1..=MAX_UPDATES)?;
        require!(
            self.optimizer.rule != Rule::Gd,
            "`optimizer.rule` gd needs a finite data set, and a game has none"
        );
        if self.task == TaskKind::Dqn { self.validate_dqn() } else { self.validate_ppo() }
    }

    fn validate_dqn(&self) -> Result<()> {
        let Self { train, dqn, .. } = self;
        within("dqn.n_step", dqn.n_step, 1..=100)?;
        within("dqn.every", dqn.every, 1..=10_000)?;
        within("dqn.start", dqn.start, 0..=10_000_000)?;
        within("dqn.explore_steps", dqn.explore_steps, 1..=MAX_UPDATES)?;
        let max_amount = if dqn.explore == Explore::Epsilon { 1.0 } else { 1e6 };
        within("dqn.explore_from", dqn.explore_from, 0.0..=max_amount)?;
        within("dqn.explore_to", dqn.explore_to, 0.0..=max_amount)?;
        within("dqn.explore_test", dqn.explore_test, 0.0..=max_amount)?;
        require!(
            train.steps >= dqn.learning_starts() + dqn.every,
            "`train.steps` is {}, which ends before learning begins at `dqn.start` = {}",
            train.steps,
            dqn.learning_starts()
        );
        Ok(())
    }

    fn validate_ppo(&self) -> Result<()> {
        let Self { model, ppo, .. } = self;
        within("train.motion_weight", self.train.motion_weight, 0.0..=1e3)?;
        within("ppo.rollout", ppo.rollout, 1..=100_000)?;
        within("ppo.epochs", ppo.epochs, 1..=1000)?;
        within("ppo.clip", ppo.clip, 0.0..=1.0)?;
        within("ppo.value_weight", ppo.value_weight, 0.0..=1e3)?;
        require!(model.kind != Architecture::Dram, "`model.kind` must be ram, conv or fc for PPO");
        let is_ram = model.kind == Architecture::Ram;
        require!(
            is_ram || !model.recurrent || !model.hidden.is_empty(),
            "`model.recurrent` needs a layer in `model.hidden`, whose width the LSTM takes"
        );
        if !is_ram && !model.recurrent {
            return Ok(());
        }
        let width = if is_ram { model.hidden_units } else { model.hidden.last().copied().unwrap_or(0) };
        require_memory(
            "`train.batch` or `ppo.rollout` with this model",
            16 * self.ppo().largest_batch() * width,
        )
    }
}
