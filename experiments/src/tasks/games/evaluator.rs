//! Plays whole episodes, to score or to record them.

use std::cell::RefCell;
use std::collections::BTreeMap;

use anyhow::Result;
use foveate_env::data::video::Frame;
use foveate_env::games::catch::{self, Catch, chase_frame};
use foveate_env::games::forage::avoid_walls;
use foveate_env::games::{EnvCommand, ScriptedPolicy, TimeStep};
use foveate_env::rng::{Purpose, keyed_rng};

use super::config::{EnvConfig, GameSource};
use super::envs::GameEnvs;
use super::player::{Player, ScriptedCamera};
use super::render::draw_step;
use super::trace::Tracer;
use crate::report::EpisodeVideo;
use crate::train::EvalConfig;
use crate::train::{Evaluation, GazeTrace, Metric, Setup, StopFlag};

/// The episodes that are played at once.
const NUM_ENVS: usize = 16;
/// The most steps of an episode that a report shows.
const MAX_RENDERED_STEPS: usize = 150;
const HEAT_MAP_EPISODES: usize = 64;

pub(crate) struct Evaluator {
    env: EnvConfig,
    eval: EvalConfig,
    seed: u64,
    setup: Setup,
    /// Kept open, since a Python worker takes a second to start.
    validation_envs: RefCell<Option<GameEnvs>>,
}

impl Evaluator {
    /// One for the game of the `training` instances.
    pub(crate) fn new(training: &GameEnvs, eval: EvalConfig, setup: &Setup) -> Self {
        Self {
            env: training.config.clone(),
            eval,
            seed: training.seed,
            setup: setup.clone(),
            validation_envs: RefCell::default(),
        }
    }

    pub(crate) fn metric(&self) -> Metric {
        match self.env.game {
            GameSource::Catch | GameSource::NumberedCatch => Metric::CATCH_RATE,
            _ => Metric::RETURN,
        }
    }

    pub(crate) fn validate(&self, player: &mut dyn Player) -> Result<f64> {
        let open = || GameEnvs::open(&self.env, &self.setup, self.seed, Purpose::Validation);
        let mut envs = self.validation_envs.take().map_or_else(open, Ok)?;
        let evaluation = self.score(&mut envs, player, self.eval.validation_episodes, None)?;
        self.validation_envs.replace(Some(envs));
        Ok(evaluation.score)
    }

    pub(crate) fn test_envs(&self, seed: u64) -> Result<GameEnvs> {
        GameEnvs::open(&self.env, &self.setup, seed, Purpose::Test)
    }

    /// The mean return of the test episodes.
    pub(crate) fn test(&self, envs: &mut GameEnvs, player: &mut dyn Player) -> Result<f64> {
        Ok(self.score(envs, player, self.eval.test_episodes, None)?.score)
    }

    /// The mean return of the test episodes, beside the game's scripts and random play.
    pub(crate) fn evaluate(
        &self,
        envs: &mut GameEnvs,
        player: &mut dyn Player,
        trace: &mut GazeTrace,
    ) -> Result<Evaluation> {
        let mut tracer = Tracer::default();
        let wanted = Some(&mut tracer).filter(|_| trace.is_wanted());
        let mut evaluation = self.score(envs, player, self.eval.test_episodes, wanted)?;
        tracer.episodes.iter().for_each(|episode| trace.push(episode));
        let scripts: &[(&str, ScriptedPolicy)] = match &self.env.game {
            GameSource::NumberedCatch => {
                let game = |episode| Catch::new(&mut keyed_rng(envs.seed, Purpose::Test, episode));
                let games = Vec::from_iter((0..self.eval.test_episodes as u64).map(game));
                let rates = catch::baselines(&games, &mut keyed_rng(envs.seed, Purpose::Baseline, 0));
                evaluation.baselines.extend(rates.map(|(name, rate)| (name.to_owned(), rate)));
                evaluation.warn_if_worse_than("random");
                return Ok(evaluation);
            }
            GameSource::Catch => &[("still", |_| 1), ("chaser", chase_frame)],
            GameSource::Forage => &[("wall_avoiding", avoid_walls)],
            GameSource::Camera(source) => {
                for script in source.scripts(self.eval.test_episodes)? {
                    let name = script.name().to_owned();
                    evaluation.baselines.insert(name, self.test(envs, &mut ScriptedCamera::new(script))?);
                }
                &[]
            }
            GameSource::Search | GameSource::Watch | GameSource::Custom | GameSource::Gymnasium { .. } => &[],
        };
        for &(name, mut script) in scripts {
            evaluation.baselines.insert(name.to_owned(), self.test(envs, &mut script)?);
        }
        evaluation.baselines.insert("random".to_owned(), self.test(envs, &mut envs.spec().action_space)?);
        evaluation.warn_if_worse_than("random");
        Ok(evaluation)
    }

    /// The first steps of the first test episodes.
    pub(crate) fn videos(&self, player: &mut dyn Player, count: usize) -> Result<Vec<EpisodeVideo>> {
        let config = self.env.for_rendering(MAX_RENDERED_STEPS);
        let mut envs = GameEnvs::open(&config, &self.setup, self.seed, Purpose::Test)?;
        let mut videos: Vec<EpisodeVideo> = Vec::new();
        play(&mut envs, player, count, &self.setup.stop, |envs, player, instance, _| {
            let step = draw_step(envs, player, instance)?;
            match videos.get_mut(instance) {
                None => videos.push(step),
                Some(video) if video.shape == step.shape => {
                    video.frames.extend(step.frames);
                    video.note = step.note;
                }
                Some(_) => {}
            }
            Ok(())
        })?;
        Ok(videos)
    }

    /// Scan paths and a heat map, from the first steps of the first test episodes.
    pub(crate) fn draw_gazes(&self, player: &mut dyn Player) -> Result<Vec<(String, Frame)>> {
        let config = EnvConfig { max_steps: self.env.max_steps.min(MAX_RENDERED_STEPS), ..self.env.clone() };
        let mut envs = GameEnvs::open(&config, &self.setup, self.seed, Purpose::Test)?;
        let mut tracer = Tracer::default();
        self.score(&mut envs, player, self.eval.test_episodes.min(HEAT_MAP_EPISODES), Some(&mut tracer))?;
        Ok(tracer.figures(envs.spec().obs_shape.width))
    }

    /// The mean return, with the events of an episode as details.
    fn score(
        &self,
        envs: &mut GameEnvs,
        player: &mut dyn Player,
        episodes: usize,
        mut tracer: Option<&mut Tracer>,
    ) -> Result<Evaluation> {
        let mut total_reward = 0.0;
        let mut events = BTreeMap::new();
        play(envs, player, episodes, &self.setup.stop, |envs, player, instance, step| {
            tracer.iter_mut().for_each(|tracer| tracer.add(envs, player, instance, step));
            if let Some(is_success) = step.is_success.filter(|_| step.step_type.is_last()) {
                *events.entry("is_success").or_insert(0.0) += f64::from(is_success);
            }
            total_reward += f64::from(step.reward);
            step.events.iter().for_each(|&event| *events.entry(event).or_insert(0.0) += 1.0);
            Ok(())
        })?;
        let mut evaluation = Evaluation::new(self.metric(), total_reward / episodes as f64, episodes);
        evaluation.details =
            events.into_iter().map(|(event, count)| (event.to_owned(), count / episodes as f64)).collect();
        Ok(evaluation)
    }
}

/// Plays the first `episodes`, each to its end, so that short ones get no more weight than long ones.
///
/// `on_step` is told each step with the index of its instance, before the player acts on it.
pub(crate) fn play(
    envs: &mut GameEnvs,
    player: &mut dyn Player,
    episodes: usize,
    stop: &StopFlag,
    mut on_step: impl FnMut(&mut GameEnvs, &dyn Player, usize, &TimeStep) -> Result<()>,
) -> Result<()> {
    let mut rng = keyed_rng(envs.seed, Purpose::Baseline, 0);
    let mut numbers = 0..episodes as u64;
    let mut start = |envs: &GameEnvs, instance| Some((instance, envs.reset_command(numbers.next()?)));
    let mut commands: Vec<_> = (0..NUM_ENVS).map_while(|instance| start(envs, instance)).collect();
    while !commands.is_empty() {
        stop.check()?;
        let steps = envs.step(&commands)?;
        let instances = Vec::from_iter(commands.iter().map(|&(instance, _)| instance));
        for (&instance, step) in instances.iter().zip(&steps) {
            on_step(envs, player, instance, step)?;
        }
        let under_way =
            Vec::from_iter(instances.iter().map(|&instance| (instance, &envs.episodes[instance])));
        let actions = player.act(&under_way, &mut rng);
        let next = |((instance, step), action): ((usize, TimeStep), _)| match step.step_type.is_last() {
            true => start(envs, instance),
            false => Some((instance, EnvCommand::Step(action))),
        };
        commands = instances.into_iter().zip(steps).zip(actions).filter_map(next).collect();
    }
    Ok(())
}
