//! Plays whole episodes, to score or to record them.

use std::collections::{BTreeMap, VecDeque};

use anyhow::Result;
use foveate_env::games::TimeStep;
use foveate_env::rng::{Purpose, keyed_rng};
use rand::RngExt;

use super::policy::{BehaviourPolicy, Preprocessor};
use super::render::render_observation;
use super::time_limit::{Command, TimeLimit};
use crate::report::{EpisodeVideo, Image, VideoFrame};
use crate::train::StopFlag;

/// The episodes that are played at once.
const NUM_ENVS: usize = 16;

pub(super) struct DqnEvaluator<'a> {
    pub(super) envs: &'a mut TimeLimit,
    pub(super) preprocessor: &'a Preprocessor,
    pub(super) seed: u64,
    pub(super) purpose: Purpose,
    pub(super) episodes: usize,
    pub(super) stop: &'a StopFlag,
}

pub(super) struct EpisodeStats {
    pub(super) mean_return: f64,
    pub(super) events_per_episode: BTreeMap<String, f64>,
}

/// An episode under way.
struct Rollout {
    env: usize,
    episode: usize,
    next_command: Command,
    frame_stack: VecDeque<Vec<u8>>,
    episode_return: f64,
}

impl DqnEvaluator<'_> {
    pub(super) fn run(&mut self, policy: BehaviourPolicy) -> Result<EpisodeStats> {
        let mut total_reward = 0.0;
        let mut events = BTreeMap::new();
        self.play(policy, |_, _, step| {
            total_reward += f64::from(step.reward);
            step.events.iter().for_each(|&event| *events.entry(event).or_insert(0.0) += 1.0);
            Ok(())
        })?;
        let episodes = self.episodes as f64;
        let events = events.into_iter().map(|(event, count)| (event.to_owned(), count / episodes));
        Ok(EpisodeStats { mean_return: total_reward / episodes, events_per_episode: events.collect() })
    }

    pub(super) fn record(&mut self, policy: BehaviourPolicy) -> Result<Vec<EpisodeVideo>> {
        let spec = self.preprocessor.spec;
        let empty =
            |_| EpisodeVideo { shape: spec.obs_shape, retina: None, frames: Vec::new(), note: String::new() };
        let mut videos: Vec<EpisodeVideo> = (0..self.episodes).map(empty).collect();
        self.play(policy, |envs, rollout, step| {
            let (shape, pixels) = match envs.render(rollout.env)? {
                Some((shape, bytes)) => (shape, bytes.iter().map(|&byte| f32::from(byte) / 255.0).collect()),
                None => render_observation(spec, &step.observation),
            };
            let video = &mut videos[rollout.episode];
            let score = rollout.episode_return;
            if video.frames.is_empty() || video.shape == shape {
                video.shape = shape;
                video.note = format!("earned {score:.0} in {} steps", video.frames.len());
                let caption = format!("{score:.0}");
                video.frames.push(VideoFrame {
                    image: Image { shape, pixels: pixels.into() },
                    gaze: [0.0; 2],
                    caption,
                    success: score > 0.0,
                    tracker: None,
                });
            }
            Ok(())
        })?;
        Ok(videos)
    }

    /// Every episode is played to its end, so short ones get no more weight than long ones.
    fn play(
        &mut self,
        policy: BehaviourPolicy,
        mut on_step: impl FnMut(&mut TimeLimit, &Rollout, &TimeStep) -> Result<()>,
    ) -> Result<()> {
        let mut rng = keyed_rng(self.seed, Purpose::Baseline, 0);
        let mut episodes = 0..self.episodes;
        let mut start = |env| {
            let episode = episodes.next()?;
            let next_command = Command::Reset(keyed_rng(self.seed, self.purpose, episode as u64).random());
            Some(Rollout { env, episode, next_command, frame_stack: VecDeque::new(), episode_return: 0.0 })
        };
        let mut rollouts: Vec<Rollout> = (0..NUM_ENVS).map_while(&mut start).collect();
        while !rollouts.is_empty() {
            self.stop.check()?;
            self.envs
                .send(&Vec::from_iter(rollouts.iter().map(|rollout| (rollout.env, rollout.next_command))))?;
            let steps = self.envs.receive()?;
            for (rollout, step) in rollouts.iter_mut().zip(&steps) {
                rollout.frame_stack.pop_front();
                rollout.frame_stack.resize(self.preprocessor.frame_stack, step.observation.clone());
                rollout.episode_return += f64::from(step.reward);
                on_step(self.envs, rollout, step)?;
            }
            let stacks = rollouts.iter().map(|rollout| rollout.frame_stack.iter().map(Vec::as_slice));
            let actions = self.preprocessor.act(policy, stacks, &mut rng);
            let next =
                |((rollout, step), action): ((Rollout, TimeStep), usize)| match step.step_type.is_last() {
                    true => start(rollout.env),
                    false => Some(Rollout { next_command: Command::Step(action), ..rollout }),
                };
            rollouts = rollouts.into_iter().zip(steps).zip(actions).filter_map(next).collect();
        }
        Ok(())
    }
}
