//! A trained agent, which acts on observations in memory.

use std::path::Path;

use anyhow::Result;
use foveate_env::games::{Action, EnvSpec, GymOptions, ObsTransform, TimeStep};
use foveate_env::geometry::BBox;
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::nn::state_dict::StateDict;
use foveate_models::ops::Kernels;

use crate::config::Config;
use crate::error::bad_input;
use crate::run::{Run, SavedModel, Weights};
use crate::tasks::dqn::DqnConfig;
use crate::tasks::games::GameSource;
use crate::tasks::games::{Episode, Game, GameEnvs, Glimpse, Player, obs_transform, require_valid};
use crate::tasks::ppo::PpoConfig;
use crate::train::Setup;

/// The weights of a game's run, which play as they do in its test. It needs no environment.
///
/// It resizes, stacks and normalises observations as its training did, and moves its own retina.
pub struct Controller {
    player: Box<dyn Player>,
    kernels: Kernels,
    transform: ObsTransform,
    frame_stack: usize,
    gym_options: Option<GymOptions>,
    episodes: Vec<Episode>,
    glimpses: Vec<Option<Glimpse>>,
    rng: KeyedRng,
}

impl Controller {
    /// Opens a run folder. One that is too old to record its spaces opens its environment once, to ask for them.
    pub fn open(run: &Path, weights: Weights, setup: &Setup) -> Result<Self> {
        let run = Run::open(run)?;
        let SavedModel { config, weights, data, .. } = run.model(weights)?;
        let game = game_of(&run, &config)?;
        let env = game.env().reading_as(&data);
        let transform = match data.env {
            Some(spec) => obs_transform(&env, spec)?,
            None => GameEnvs::open(&env, setup, run.seed(), Purpose::Test)?.transform,
        };
        Ok(Self {
            player: load_player(game, transform.output(), weights, setup)?,
            kernels: config.trainer().kernels,
            transform,
            frame_stack: env.frame_stack,
            gym_options: match &env.game {
                GameSource::Gymnasium { options, .. } => Some(options.clone()),
                _ => None,
            },
            episodes: Vec::new(),
            glimpses: Vec::new(),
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
        let episodes = Vec::from_iter(self.episodes.iter().enumerate());
        self.glimpses =
            episodes.iter().map(|&(place, episode)| self.player.glimpse(place, episode)).collect();
        Ok(self.kernels.scope(|| self.player.act(&episodes, &mut self.rng)))
    }

    /// What its retina last took in of the episode in this `place`, the sharpest box first. Without a retina there is none.
    ///
    /// The boxes are in the pixels of the observations that it is given, and count from 0.
    pub fn gaze(&self, place: usize) -> Vec<BBox> {
        let glimpse = self.glimpses.get(place).copied().flatten();
        let boxes = glimpse.into_iter().flat_map(|glimpse| glimpse.boxes(self.transform.output().obs_shape));
        boxes.filter_map(|bbox| self.transform.box_in_input(bbox).bounds()).collect()
    }
}

pub(super) fn game_of<'a>(run: &Run, config: &'a Config) -> Result<&'a dyn Game> {
    let dqn = config.task::<DqnConfig>().map(|dqn| dqn as &dyn Game);
    dqn.or_else(|| Some(config.task::<PpoConfig>()?))
        .ok_or_else(|| bad_input!("{} is no game's run", run.path().display()))
}

pub(super) fn load_player(
    game: &dyn Game,
    spec: EnvSpec,
    weights: StateDict,
    setup: &Setup,
) -> Result<Box<dyn Player>> {
    game.player(spec, weights, &setup.device)
        .map_err(|error| bad_input!("the run's weights do not fit this environment: {error}"))
}
