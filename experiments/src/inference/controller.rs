//! A trained agent, which acts on observations in memory.

use std::path::Path;

use anyhow::Result;
use foveate_env::games::{Action, EnvSpec, GymOptions, ObsTransform, TimeStep};
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::nn::state_dict::StateDict;

use crate::algorithms::games::{Episode, GameEnvs, Player, obs_transform, require_valid};
use crate::algorithms::{dqn, ppo};
use crate::config::{Config, GameConfig, GameSource, TaskConfig};
use crate::error::bad_input;
use crate::run::{Run, Weights};
use crate::train::{SavedModel, Setup};

/// The weights of a game's run, which play as they do in its test. It needs no environment.
///
/// It resizes, stacks and normalises observations as its training did, and moves its own retina.
pub struct Controller {
    player: Box<dyn Player>,
    transform: ObsTransform,
    frame_stack: usize,
    gym_options: Option<GymOptions>,
    episodes: Vec<Episode>,
    rng: KeyedRng,
}

impl Controller {
    /// Opens a run folder. One that is too old to record its spaces opens its environment once, to ask for them.
    pub fn open(run: &Path, weights: Weights, setup: &Setup) -> Result<Self> {
        let run = Run::open(run)?;
        let SavedModel { config, weights, data, .. } = run.model(weights)?;
        let game = game_of(&run, &config)?.reading_as(&data);
        let transform = match data.env {
            Some(spec) => obs_transform(game.env(), spec)?,
            None => GameEnvs::open(game.env(), setup, run.seed(), Purpose::Test)?.transform,
        };
        Ok(Self {
            player: load_player(&game, transform.output(), weights, setup)?,
            transform,
            frame_stack: game.env().frame_stack,
            gym_options: match &game.env().game {
                GameSource::Gymnasium { options, .. } => Some(options.clone()),
                _ => None,
            },
            episodes: Vec::new(),
            rng: keyed_rng(run.seed(), Purpose::Baseline, 0),
        })
    }

    /// The spaces of the environment that it learnt in.
    pub fn spec(&self) -> EnvSpec {
        self.transform.input()
    }

    /// How that environment was made, if it is Gymnasium's.
    pub fn gym_options(&self) -> Option<&GymOptions> {
        self.gym_options.as_ref()
    }

    /// An action for the newest step of each of several episodes, which keep their places from call to call.
    ///
    /// A step of the type `First` makes it forget the episode that was in that place.
    pub fn act(&mut self, steps: &[TimeStep]) -> Result<Vec<Action>> {
        for (index, step) in steps.iter().enumerate() {
            require_valid(step, self.spec()).map_err(|cause| bad_input!("step {index}: {cause}"))?;
        }
        if steps.is_empty() {
            return Ok(Vec::new());
        }
        self.episodes.resize(steps.len(), Episode::default());
        for (episode, step) in self.episodes.iter_mut().zip(steps) {
            let observation = self.transform.apply(step.observation.clone());
            episode.push(&TimeStep::new(observation, step.reward, step.step_type), self.frame_stack);
        }
        Ok(self.player.act(&Vec::from_iter(self.episodes.iter().enumerate()), &mut self.rng))
    }
}

pub(super) fn game_of(run: &Run, config: &Config) -> Result<GameConfig> {
    match config.resolve().task {
        TaskConfig::Game(game) => Ok(game),
        _ => Err(bad_input!("{} is no game's run", run.path().display())),
    }
}

pub(super) fn load_player(
    game: &GameConfig,
    spec: EnvSpec,
    weights: StateDict,
    setup: &Setup,
) -> Result<Box<dyn Player>> {
    let player = match game {
        GameConfig::Dqn(config) => dqn::player(config, spec, weights, &setup.device),
        GameConfig::Ppo(config) => ppo::player(config, spec, weights, &setup.device),
    };
    player.map_err(|error| bad_input!("the run's weights do not fit this environment: {error}"))
}
