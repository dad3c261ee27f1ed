//! The policy's training as a task: it plays a round of episodes, and then learns from the latest ones.

use std::path::Path;

use anyhow::{Context, Result};
use burn::prelude::*;
use foveate_env::clips::{Episodes, Truth};
use foveate_env::data::video::Frame;
use foveate_env::data::{DataRecord, Split};
use foveate_env::rng::{Purpose, keyed_rng};
use foveate_models::networks::{TrackingPolicy, VideoNet};
use foveate_models::ops::backend::host_of;
use foveate_models::ops::{Kernels, values};
use foveate_models::rl::generalised_advantages;
use rand::RngExt;
use rayon::prelude::*;

use super::config::{PolicyConfig, RewardConfig};
use super::game::{Played, Player, play};
use super::objective;
use super::rollout::Rollout;
use crate::error::bad_input;
use crate::exported::Exported;
use crate::keys::{Keys, entries};
use crate::report::EpisodeVideo;
use crate::tasks::video::config::VideoConfig;
use crate::tasks::video::drawing::{DRAWN_FRAMES, Recorder};
use crate::tracker::{Observation, PER_FRAME, PER_OBJECT, POLICY, Tracking, VideoAgent};
use crate::train::{
    BatchContext, Budget, Columns, Evaluation, Experiment, GazeTrace, HeldOut, Metric, Setup, Stats, Task,
    TaskConfig, TrainState, Trainer, TrainerConfig,
};
use crate::work::Work;

/// The checkpoint's section.
const REPLAY: &str = "replay";

impl TaskConfig for PolicyConfig {
    fn trainer(&self) -> &TrainerConfig {
        &self.trainer
    }

    fn build(&self, seed: u64, setup: &Setup, data: &mut DataRecord) -> Result<Box<dyn Experiment>> {
        let (videos, photos) = self.data.open(setup, data)?;
        let open = |source| open_tracker(source, setup).context("`env.trackers`");
        // The policy is too small for a GPU to repay its launches.
        let mut host = setup.clone();
        host.device = host_of(&setup.device);
        let task = PolicyTask {
            episodes: Episodes::new(videos, photos, self.data.generated, self.crowds),
            trackers: self.trackers.iter().map(AsRef::as_ref).map(open).collect::<Result<_>>()?,
            config: self.clone(),
            seed,
            replay: Rollout::default(),
            stats: Stats::default(),
            setup: host.clone(),
        };
        Trainer::boxed(task, |rng, device| POLICY.init(rng, device), &self.trainer, seed, &host)
    }

    fn training_work(&self) -> Work {
        (PER_FRAME + PER_OBJECT) * (self.trainer.budget as f64 * self.steps as f64)
    }
}

fn open_tracker(source: &Path, setup: &Setup) -> Result<(VideoAgent, VideoNet)> {
    let Exported { weights, config, mut data } = Exported::open(source)?;
    let unfit =
        |cause: &dyn std::fmt::Display| bad_input!("{} is no tracker for video: {cause}", source.display());
    let config = VideoConfig::read(&mut Keys::new(entries::from_toml(&config)?))
        .map_err(|error| unfit(&error))?
        .tracker;
    let agent = VideoAgent::open(config, &mut data, setup)?;
    let network = agent.load(weights).map_err(|error| unfit(&error))?;
    Ok((agent, network))
}

struct PolicyTask {
    config: PolicyConfig,
    episodes: Episodes,
    trackers: Vec<(VideoAgent, VideoNet)>,
    seed: u64,
    /// The latest episodes, the oldest first.
    replay: Rollout,
    stats: Stats,
    setup: Setup,
}

impl PolicyTask {
    /// Episode number `index` of a `split`, under `seed`.
    fn play(
        &self,
        policy: &TrackingPolicy,
        (seed, split, index): (u64, Split, u64),
        player: Player,
        watch: impl FnMut(&Frame, Observation, Truth),
    ) -> Result<Played> {
        self.setup.stop.check()?;
        let (agent, network) = &self.trackers[index as usize % self.trackers.len()];
        let steps = self.config.steps;
        // The first frame gives the box, and the last only tells which look would have been best.
        let episode =
            self.episodes.episode(split, steps + 2, &mut keyed_rng(seed, split.purpose(), index))?;
        play(Tracking { agent, network, policy }, &episode, steps, player, self.config.reward.penalty, watch)
    }

    /// Each thread plays whole episodes.
    fn play_all(
        &self,
        policy: &TrackingPolicy,
        (seed, split, indices): (u64, Split, Vec<u64>),
        player: impl Fn(u64) -> Player + Sync,
    ) -> Result<Vec<Played>> {
        let kernels = Kernels::current();
        let play =
            |index| kernels.scope(|| self.play(policy, (seed, split, index), player(index), |_, _, _| ()));
        indices.into_par_iter().with_max_len(1).map(play).collect()
    }

    fn play_round(&mut self, policy: &TrackingPolicy, round: u64) -> Result<()> {
        let PolicyConfig { round: size, guided, loss, replay, .. } = self.config;
        let player = |index: u64| {
            let mut rng = keyed_rng(self.seed, Purpose::Baseline, index);
            match () {
                () if rng.random_range(0..=guided) > round * size as u64 => Player::Teacher,
                () if loss.ppo_coef > 0.0 => Player::Sampling(Box::new(rng)),
                () => Player::Greedy,
            }
        };
        let indices = Vec::from_iter(round * size as u64..(round + 1) * size as u64);
        let mut rollouts = Vec::new();
        for Played { mut rollout, rewards, stats } in
            self.play_all(policy, (self.seed, Split::Train, indices), player)?
        {
            self.estimate_advantages(policy, &mut rollout, &rewards);
            rollouts.push(rollout);
            self.stats.merge(stats);
        }
        let mut new = Rollout::concat(rollouts);
        standardise(&mut new.advantages);
        let total = self.replayed_episodes() + size;
        for ((_, kept), (_, new)) in self.replay.fields().into_iter().zip(new.fields()) {
            kept.append(new);
            kept.drain(..kept.len() / total * total.saturating_sub(replay));
        }
        Ok(())
    }

    fn estimate_advantages(&self, policy: &TrackingPolicy, rollout: &mut Rollout, rewards: &[f32]) {
        let RewardConfig { discount, lambda, .. } = self.config.reward;
        let mut values = values(objective::unroll(policy, rollout, 1, &self.setup.device).1);
        // A video goes on after its episode.
        values.push(values[values.len() - 1]);
        // The values are then about as large as a reward.
        let rewards = Vec::from_iter(rewards.iter().map(|reward| (1.0 - discount) * reward));
        rollout.advantages =
            generalised_advantages(&rewards, &vec![discount; rewards.len()], &values, lambda);
        rollout.returns =
            rollout.advantages.iter().zip(values).map(|(advantage, value)| advantage + value).collect();
    }

    fn replayed_episodes(&self) -> usize {
        self.replay.best.len() / self.config.steps
    }

    fn held_out(
        &self,
        policy: &TrackingPolicy,
        HeldOut { split, episodes, seed, .. }: HeldOut,
    ) -> Result<Stats> {
        let mut stats = Stats::default();
        let played =
            self.play_all(policy, (seed, split, (0..episodes as u64).collect()), |_| Player::Greedy)?;
        played.into_iter().for_each(|played| stats.merge(played.stats));
        Ok(stats)
    }
}

fn standardise(numbers: &mut [f32]) {
    let count = numbers.len() as f32;
    let mean = numbers.iter().sum::<f32>() / count;
    let std = (numbers.iter().map(|number| (number - mean).powi(2)).sum::<f32>() / count).sqrt();
    numbers.iter_mut().for_each(|number| *number = (*number - mean) / (std + 1e-8));
}

impl Task for PolicyTask {
    type Model = TrackingPolicy;
    type Batch = Rollout;

    fn budget(&self) -> Option<Budget> {
        let (per_round, updates_per_round) = (self.config.round as u64, self.config.updates);
        let updates = self.config.trainer.budget.div_ceil(per_round) * updates_per_round;
        Some(Budget { updates, per_round, updates_per_round, warm_up: 0 })
    }

    fn collect(
        &mut self,
        policy: &TrackingPolicy,
        BatchContext { update, rng, .. }: BatchContext,
    ) -> Result<Rollout> {
        if update.is_multiple_of(self.config.updates) {
            self.play_round(&policy.valid(), update / self.config.updates)?;
        }
        let count = self.replayed_episodes();
        let chosen = rand::seq::index::sample(rng, count, self.config.trainer.batch).into_vec();
        let mut steps = self.replay.select(&chosen, count);
        steps.offset_cues(self.config.cue_noise, self.config.steps, rng);
        Ok(steps)
    }

    fn loss(&self, policy: &TrackingPolicy, steps: Rollout) -> Tensor<1> {
        let (heads, values) =
            objective::unroll(policy, &steps, self.config.trainer.batch, &self.setup.device);
        objective::loss(heads, values, &steps, self.config.loss)
    }

    fn take_stats(&mut self) -> Stats {
        std::mem::take(&mut self.stats)
    }

    fn metric(&self) -> Metric {
        Metric::RETURN
    }

    fn score(&self, policy: &TrackingPolicy, held_out: HeldOut) -> Result<f64> {
        Ok(self.evaluate(policy, held_out, &mut GazeTrace::default())?.score)
    }

    fn evaluate(&self, policy: &TrackingPolicy, held_out: HeldOut, _: &mut GazeTrace) -> Result<Evaluation> {
        let means = self.held_out(policy, held_out)?.means();
        let mut evaluation =
            Evaluation::new(self.metric(), means["reward"] * self.config.steps as f64, held_out.episodes);
        evaluation.details.extend(means);
        evaluation.multiply_adds = Some(policy.multiply_adds());
        evaluation.warnings.extend(self.episodes.videos().caveats());
        Ok(evaluation)
    }

    fn draw_episodes(&self, policy: &TrackingPolicy, count: usize) -> Result<Vec<EpisodeVideo>> {
        let record = |index: usize| {
            let config = &self.trackers[index % self.trackers.len()].0.config;
            let (mut recorder, mut frames) = (Recorder::default(), 0..DRAWN_FRAMES);
            self.play(
                policy,
                (self.seed, Split::Test, index as u64),
                Player::Greedy,
                |frame, seen, truth| {
                    if frames.next().is_some() {
                        recorder.add(config, frame, &seen, truth.bbox.and_then(|bbox| bbox.bounds()));
                    }
                },
            )?;
            Ok(recorder.finish(&format!("episode {}", index + 1)))
        };
        (0..count).map(record).collect()
    }

    fn save(&self, state: &mut TrainState) {
        state.put_section(REPLAY, self.replay.clone().save());
    }

    fn restore(&mut self, state: &mut TrainState) -> Result<()> {
        let saved = state.take_section(REPLAY);
        self.replay = if saved.is_empty() { Rollout::default() } else { Rollout::restore(saved)? };
        Ok(())
    }
}
