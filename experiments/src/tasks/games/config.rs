//! The keys of a game and of a network that sees all of it, which DQN and PPO share.

use std::time::Duration;

use anyhow::Result;
use foveate_env::data::DataRecord;
use foveate_env::games::GymOptions;
use foveate_models::encoder::ConvSpec;
use serde::{Deserialize, Serialize};
use toml::Table;

use super::camera::CameraSource;
use super::convolutions::Convolutions;
use crate::error::require;
use crate::keys::entries::KWARGS;
use crate::keys::{Keys, Text};
use crate::tasks::agent::{MAX_LAYERS, MAX_UNITS, require_layers};
use crate::tasks::footprint::{ConvStack, LOSS_LAUNCHES, PASSES};
use crate::train::{CustomPart, TrainerConfig, Unit};
use crate::work::Work;

/// The launches of a player's step.
const ACTION_LAUNCHES: usize = 10;

const COPIES_MEANING: &str = "The games that step together.";
const STACK_MEANING: &str = "The frames that the network sees at once.";
const STEPS_MEANING: &str = "The steps after which an episode is cut.";

#[derive(Clone)]
pub(crate) struct EnvConfig {
    pub(crate) game: GameSource,
    pub(crate) num_envs: usize,
    pub(crate) grey: bool,
    /// The side of the square that pictures become.
    pub(crate) resize: Option<usize>,
    pub(crate) frame_stack: usize,
    /// With it, older frames of a stack are shown as differences, times this gain.
    pub(crate) difference: Option<f32>,
    pub(crate) max_steps: usize,
}

#[derive(Clone)]
pub(crate) enum GameSource {
    Catch,
    /// The game of the task `catch`, whose episodes are numbered as a data set's examples are.
    NumberedCatch,
    Forage,
    Search,
    Watch,
    Camera(Box<CameraSource>),
    /// The environment that a program brings.
    Custom,
    Gymnasium {
        options: GymOptions,
        workers: usize,
    },
}

/// The value of `env.game`.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum GameName {
    Catch,
    Forage,
    Search,
    Watch,
    Custom,
}

impl EnvConfig {
    /// The game, with the keys of its training.
    pub(crate) fn read(keys: &mut Keys) -> Result<(Self, TrainerConfig)> {
        let mut trainer = read_trainer(keys)?;
        let name = keys.key("env.game", GameName::Catch, ..).replaces("env.gym").means(
            "One of our games (`catch`, `forage`, `search`, `watch`), or `custom` for a program's own.",
        )?;
        let options = read_gym(keys)?;
        let workers = keys
            .key("env.workers", 0, 0..=64)
            .free_on_resume()
            .means("The Python processes that share the copies. At 0, there is one for each core, up to 8, but without pictures only one for each 16 copies.")?;
        keys.unused_if(
            options.is_none(),
            "`env.gym` is not set",
            "env.kwargs env.workers env.sticky env.timeout",
        );
        keys.imply(if options.is_some() { "env.game" } else { "env.gym" }, None::<bool>);
        let game = match (options, name) {
            (Some(options), _) => GameSource::Gymnasium { options, workers },
            (None, GameName::Catch) => GameSource::Catch,
            (None, GameName::Forage) => GameSource::Forage,
            (None, GameName::Search) => GameSource::Search,
            (None, GameName::Watch) => GameSource::Watch,
            (None, GameName::Custom) => GameSource::Custom,
        };
        trainer.parts.extend(matches!(game, GameSource::Custom).then_some(CustomPart::Env));
        let resize = keys
            .key("env.resize", 0, 0..=1024)
            .means("Pictures become squares of this side, or stay as they are at 0.")?;
        let frame_stack = keys.key("env.stack", 1, 1..=64).means(STACK_MEANING)?;
        let gain = keys
            .network("env.difference", 0.0, 0.0..=100.0)
            .means("Above 0, each older frame of the stack is shown as its change to the next, times this.")?
            as f32;
        keys.unused_if(frame_stack == 1, "`env.stack` is 1", "env.difference");
        let config = Self {
            game,
            num_envs: keys.training("env.copies", 1, 1..=1024).means(COPIES_MEANING)?,
            grey: keys.key("env.grey", false, ..).means("Whether colour pictures turn grey.")?,
            resize: Some(resize).filter(|&side| side > 0),
            frame_stack,
            difference: Some(gain).filter(|&gain| gain > 0.0 && frame_stack > 1),
            max_steps: keys.key("env.max_steps", 78, 1..=1_000_000).means(STEPS_MEANING)?,
        };
        Ok((config, trainer))
    }

    pub(crate) fn read_camera(keys: &mut Keys) -> Result<Self> {
        let max_steps = keys.key("env.max_steps", 1, 1..=100_000).means(STEPS_MEANING)?;
        Ok(Self {
            game: GameSource::Camera(Box::new(CameraSource::read(keys, max_steps)?)),
            num_envs: keys.training("env.copies", 1, 1..=1024).means(COPIES_MEANING)?,
            grey: false,
            resize: None,
            frame_stack: keys.network("env.stack", 1, 1..=64).means(STACK_MEANING)?,
            difference: None,
            max_steps,
        })
    }

    /// A copy with the preprocessing that a run was saved with.
    pub(crate) fn reading_as(&self, data: &DataRecord) -> Self {
        let mut config = self.clone();
        if let GameSource::Gymnasium { options, .. } = &mut config.game {
            options.format = data.format();
        }
        config
    }

    /// A copy for drawing episodes of at most `max_steps`.
    pub(crate) fn for_rendering(&self, max_steps: usize) -> Self {
        let mut config = Self { max_steps: self.max_steps.min(max_steps), ..self.clone() };
        if let GameSource::Gymnasium { options, workers } = &mut config.game {
            options.render = true;
            *workers = 1;
        }
        config
    }
}

/// The keys of a training whose budget counts a game's steps.
pub(crate) fn read_trainer(keys: &mut Keys) -> Result<TrainerConfig> {
    let trainer = TrainerConfig::read(keys, Unit::Steps)?;
    trainer.require_finite_for_gd(false, "a game has none")?;
    Ok(trainer)
}

/// How to make the Gymnasium environment, if `env.gym` names one.
pub(super) fn read_gym(keys: &mut Keys) -> Result<Option<GymOptions>> {
    let id = keys
        .key("env.gym", String::new(), ..)
        .reads(Text::Name)
        .means("A Gymnasium id, in place of `env.game`.")?;
    let mut options = GymOptions::new(&id);
    let kwargs = keys
        .key(KWARGS, Table::new(), ..)
        .entries_mean("Each `env.kwargs.NAME` is an argument of `gymnasium.make`, and keeps its case.");
    for (name, value) in kwargs {
        let arrives = toml::Value::try_from(serde_json::json!(value)).is_ok() && !value.is_datetime();
        require!(arrives, "`env.kwargs.{name}` may be no date, and no number that is not finite");
        options.kwargs.insert(name, serde_json::json!(value));
    }
    options.sticky = keys
        .key("env.sticky", 0.0, 0.0..=1.0)
        .means("The chance that an Atari game repeats its last action.")?;
    let seconds = keys
        .key("env.timeout", 60, 1..=86_400)
        .free_on_resume()
        .means("The seconds that a Python worker may take to reply.")?;
    options.timeout = Duration::from_secs(seconds);
    Ok((!id.is_empty()).then_some(options))
}

/// A network that sees whole observations.
#[derive(Clone)]
pub(crate) struct NetworkConfig {
    /// `None` leaves them to the observations' shape.
    pub(crate) convolutions: Option<Vec<ConvSpec>>,
    pub(super) covers_edges: bool,
    pub(crate) hidden: Vec<usize>,
}

impl NetworkConfig {
    pub(crate) fn read(keys: &mut Keys) -> Result<Self> {
        let Convolutions(convolutions) = keys
            .network("model.convolutions", Convolutions(Some(Vec::new())), ..)
            .means("The `[filters, side, stride]` of each convolution, or `auto`.")?;
        require_layers("model.convolutions", convolutions.as_deref().unwrap_or_default())?;
        let covers_edges = keys.network("model.covers_edges", false, ..).means(
            "Whether `auto` fits the convolutions' sides to the picture, so that its last rows are read too.",
        )?;
        keys.unused_if(convolutions.is_some(), "`model.convolutions` is not auto", "model.covers_edges");
        Ok(Self { convolutions, covers_edges, ..Self::read_dense(keys)? })
    }

    /// One without convolutions.
    pub(crate) fn read_dense(keys: &mut Keys) -> Result<Self> {
        let hidden = keys
            .network("model.hidden", Vec::new(), (0..=MAX_LAYERS, 1..=MAX_UNITS))
            .means("The widths of the layers after any convolutions.")?;
        Ok(Self { convolutions: Some(Vec::new()), covers_edges: false, hidden })
    }

    /// The arithmetic for one observation. Before a game is open, its last map is assumed to be 7×7, as in DQN.
    pub(crate) fn arithmetic(&self, env: &EnvConfig) -> Work {
        let layers = self.convolutions.clone().unwrap_or_default();
        let likely_side =
            layers.iter().rev().fold(7, |side, [_, kernel, stride]| (side - 1) * stride + kernel);
        let side = env.resize.unwrap_or(likely_side);
        let stack = ConvStack { key: "model.convolutions", input: [env.frame_stack, side, side], layers };
        Work::arithmetic(stack.multiply_adds(&self.hidden))
    }
}

/// The work of an update on so many `rows`, given the arithmetic of the `forward` pass on one.
pub(crate) fn update_work(trainer: &TrainerConfig, forward: Work, rows: usize) -> Work {
    forward * (PASSES * rows) as f64 + Work::replayed(LOSS_LAUNCHES) + trainer.step_work()
}

/// The work of choosing an action in each of so many `games`.
pub(crate) fn action_work(forward: Work, games: usize) -> Work {
    forward * games as f64 + Work::replayed(ACTION_LAUNCHES) + Work::READ_BACK
}
