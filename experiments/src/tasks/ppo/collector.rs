//! Steps the training environments into a rollout.

use anyhow::{Context, Result};
use burn::tensor::TensorData;
use foveate_env::games::{EnvCommand, RunningMeanStd, StepType, TimeStep};
use foveate_env::rng::KeyedRng;
use foveate_models::networks::{Heads, Policy};
use foveate_models::nn::state_dict::StateDict;
use foveate_models::ops::{mean, upload_rows, values};
use foveate_models::rl::{ActionDistribution, generalised_advantages};

use super::actor::{Actor, Memory, Sampling};
use super::bonus::{GazeBonus, add_entropy_bonus, standardise};
use super::config::PpoConfig;
use super::objective::gaze_log_prob;
use super::rollout::Rollout;
use super::sensor::Sight;
use crate::tasks::games::{Eye, GameEnvs};
use crate::train::Columns;

pub(super) struct RolloutCollector {
    pub(super) envs: GameEnvs,
    pub(super) actor: Actor,
    config: PpoConfig,
    /// One for each instance that is played.
    memories: Vec<Memory>,
    /// The number of the next episode.
    episodes: u64,
    /// Each instance's discounted sum of its episode's rewards so far, by whose spread rewards are scaled.
    discounted_sums: Vec<f32>,
    sum_moments: RunningMeanStd,
}

/// One instance's part of a rollout, while it is played.
#[derive(Default)]
struct Sequence {
    steps: Rollout,
    rewards: Vec<f32>,
    discounts: Vec<f32>,
    glimpses: Vec<GazeBonus>,
}

impl RolloutCollector {
    pub(super) fn new(envs: GameEnvs, actor: Actor, config: &PpoConfig) -> Self {
        Self {
            envs,
            actor,
            config: config.clone(),
            memories: Vec::new(),
            episodes: 0,
            discounted_sums: Vec::new(),
            sum_moments: RunningMeanStd::default(),
        }
    }

    /// Starts the episodes with these numbers, in place of any that are under way.
    pub(super) fn start(&mut self, policy: &impl Policy, episodes: &[u64]) -> Result<()> {
        let resets = episodes.iter().map(|&episode| self.envs.reset_command(episode)).enumerate();
        self.envs.step(&Vec::from_iter(resets))?;
        self.memories = vec![Memory::at_start(policy); episodes.len()];
        self.discounted_sums = vec![0.0; episodes.len()];
        Ok(())
    }

    pub(super) fn collect(
        &mut self,
        policy: &impl Policy,
        progress: f64,
        rng: &mut KeyedRng,
    ) -> Result<Rollout> {
        if self.memories.is_empty() {
            let first = self.episodes;
            self.episodes += self.config.env.num_envs as u64;
            self.start(policy, &Vec::from_iter(first..self.episodes))?;
        }
        let location_std = self.config.gaze.location_std.at(progress);
        let begin = |memory: &Memory| Sequence {
            steps: Rollout { states: memory.state.clone(), ..Rollout::default() },
            ..Sequence::default()
        };
        let mut sequences: Vec<Sequence> = self.memories.iter().map(begin).collect();
        // The inputs are by far the largest field, so each goes straight to its last place.
        let (length, size) = (self.config.rollout_length, self.actor.sensor.inputs);
        let (mut heads, mut inputs) = (Vec::new(), vec![0.0; sequences.len() * length * size]);
        for time in 0..length {
            let without_fovea = self.act_without_fovea(policy);
            let step_inputs = self.observe();
            for (sequence, input) in inputs.chunks_mut(length * size).zip(step_inputs.chunks(size)) {
                sequence[time * size..][..size].copy_from_slice(input);
            }
            let (step_heads, commands) = self.act(policy, step_inputs, &mut sequences, location_std, rng);
            let influences = without_fovea.map(|action| values(action.distance(&step_heads.action)));
            for (sequence, influence) in sequences.iter_mut().zip(influences.unwrap_or_default()) {
                sequence.glimpses[time].influence = influence;
            }
            heads.push(step_heads);
            let steps = self.envs.step(&commands)?;
            self.record_rewards(policy, &mut sequences, &steps);
            self.restart_ended(policy, &steps)?;
        }
        let have_ended = sequences.iter().all(|sequence| sequence.discounts.last() == Some(&0.0));
        let last_values = if have_ended { vec![0.0; sequences.len()] } else { self.values(policy) };
        Ok(self.finish(sequences, inputs, Heads::by_sequence(&heads), &last_values, progress))
    }

    /// The critic's value of each instance's newest observation.
    fn values(&self, policy: &impl Policy) -> Vec<f32> {
        values(self.peek(policy, self.actor.sensor.eye).value)
    }

    /// How it would act if its memory took in the newest periphery alone, where a bonus needs that.
    fn act_without_fovea(&self, policy: &impl Policy) -> Option<ActionDistribution> {
        (self.config.gaze.bonus.influence > 0.0)
            .then(|| self.peek(policy, self.actor.sensor.eye_without_fovea()).action)
    }

    /// What the policy would make of the newest observations through `eye`. It changes no memory.
    fn peek(&self, policy: &impl Policy, eye: Option<Eye>) -> Heads {
        let sensor = &self.actor.sensor;
        let mut sights = Vec::from_iter(self.memories.iter().map(|memory| memory.sight.clone()));
        let views = sensor.view_through(eye, self.envs.episodes.iter().zip(&mut sights));
        self.actor.step(policy, sensor.normaliser.normalise(views), &self.memories).0
    }

    /// The policy's input for each instance. It joins the statistics by which it is normalised.
    fn observe(&mut self) -> Vec<f32> {
        let sights = self.memories.iter_mut().map(|memory| &mut memory.sight);
        let sensor = &mut self.actor.sensor;
        let views = sensor.view(self.envs.episodes.iter().zip(sights));
        sensor.normaliser.update_and_normalise(views)
    }

    fn act(
        &mut self,
        policy: &impl Policy,
        inputs: Vec<f32>,
        sequences: &mut [Sequence],
        location_std: f32,
        rng: &mut KeyedRng,
    ) -> (Heads, Vec<(usize, EnvCommand)>) {
        let sensor = &self.actor.sensor;
        for ((sequence, memory), input) in
            sequences.iter_mut().zip(&self.memories).zip(inputs.chunks(sensor.inputs))
        {
            let Sight { gaze, surprise, .. } = memory.sight;
            sequence.steps.gazes.extend(gaze);
            sequence.glimpses.push(GazeBonus { motion: sensor.motion(input), surprise, influence: 0.0 });
        }
        let (heads, state) = self.actor.step(policy, inputs, &self.memories);
        let decisions =
            self.actor.decide((&heads, state), &mut self.memories, Sampling::Exploring { location_std }, rng);
        let mut commands = Vec::new();
        for (index, decision) in decisions.into_iter().enumerate() {
            let steps = &mut sequences[index].steps;
            steps.starts.push(self.envs.episodes[index].is_at_start().into());
            steps.action.samples.extend(decision.action_sample);
            steps.next_gaze.samples.extend(decision.gaze_sample);
            steps.location_stds.push(location_std);
            commands.push((index, EnvCommand::Step(decision.action)));
        }
        (heads, commands)
    }

    fn record_rewards(&mut self, policy: &impl Policy, sequences: &mut [Sequence], steps: &[TimeStep]) {
        let discount = self.config.discount;
        let mut rewards = Vec::from_iter(steps.iter().map(|step| step.reward));
        if self.config.normalise_returns {
            self.discounted_sums
                .iter_mut()
                .zip(&rewards)
                .for_each(|(sum, reward)| *sum = discount * *sum + reward);
            self.sum_moments.update(self.discounted_sums.iter().copied());
            self.sum_moments.scale(&mut rewards);
        }
        // A time limit is no end: the value of what would have followed joins the last reward.
        let mut final_values = None;
        for (index, (step, mut reward)) in steps.iter().zip(rewards).enumerate() {
            if step.step_type == StepType::Truncated {
                reward += discount * final_values.get_or_insert_with(|| self.values(policy))[index];
            }
            sequences[index].rewards.push(reward);
            sequences[index].discounts.push(if step.step_type.is_last() { 0.0 } else { discount });
        }
    }

    fn restart_ended(&mut self, policy: &impl Policy, steps: &[TimeStep]) -> Result<()> {
        let mut resets = Vec::new();
        for index in (0..steps.len()).filter(|&index| steps[index].step_type.is_last()) {
            resets.push((index, self.envs.reset_command(self.episodes)));
            self.episodes += 1;
            self.memories[index] = Memory::at_start(policy);
            self.discounted_sums[index] = 0.0;
        }
        if resets.is_empty() { Ok(()) } else { self.envs.step(&resets).map(drop) }
    }

    /// Adds what only whole sequences give. `last_values` are those of the observations that follow them.
    fn finish(
        &mut self,
        sequences: Vec<Sequence>,
        inputs: Vec<f32>,
        heads: Heads,
        last_values: &[f32],
        progress: f64,
    ) -> Rollout {
        let PpoConfig { rollout_length, lambda, normalise_advantages, .. } = self.config;
        let glimpses = Vec::from_iter(sequences.iter().flat_map(|sequence| &sequence.glimpses).copied());
        let values_t = values(heads.value.clone());
        let estimate = |((mut sequence, values), last): ((Sequence, &[f32]), &f32)| {
            let values = [values, &[*last]].concat();
            let advantages = generalised_advantages(&sequence.rewards, &sequence.discounts, &values, lambda);
            let returns = advantages.iter().zip(values).map(|(advantage, value)| advantage + value).collect();
            sequence.steps.action.advantages = advantages;
            Rollout { returns, ..sequence.steps }
        };
        let sequences = sequences.into_iter().zip(values_t.chunks(rollout_length)).zip(last_values);
        let mut rollout = Rollout { inputs, ..Rollout::concat(sequences.map(estimate).collect()) };
        if normalise_advantages {
            standardise(&mut rollout.action.advantages);
        }
        let tensor = |field: &[f32]| upload_rows(field.to_vec(), rollout.starts.len(), &self.actor.host);
        rollout.action.log_probs = values(heads.action.log_prob(tensor(&rollout.action.samples)));
        if let Some(location) = heads.location.clone() {
            let log_prob = gaze_log_prob(
                tensor(&rollout.next_gaze.samples),
                location,
                tensor(&rollout.location_stds),
                &self.config.gaze,
            );
            rollout.next_gaze.log_probs = values(log_prob);
            rollout.next_gaze.advantages =
                self.config.gaze.bonus.advantages(&rollout, &glimpses, rollout_length, progress);
            add_entropy_bonus(&mut rollout.next_gaze, self.config.gaze.entropy_bonus, progress);
        }
        self.envs.stats.add("entropy", values(mean(heads.action.entropy()))[0].into());
        rollout
    }

    pub(super) fn save(&self) -> StateDict {
        let memories = Vec::from_iter(
            self.memories.iter().flat_map(|memory| memory.sight.gaze.iter().chain(&memory.state)).copied(),
        );
        let mut section = StateDict::from([
            ("episodes".to_owned(), TensorData::from([self.episodes as i64])),
            ("memories".to_owned(), memories.as_slice().into()),
            ("discounted_sums".to_owned(), self.discounted_sums.as_slice().into()),
            ("sum_moments".to_owned(), <[f64; 3]>::from(self.sum_moments).into()),
        ]);
        for (index, Memory { sight, .. }) in self.memories.iter().enumerate() {
            section.extend(
                (!sight.scene.is_empty()).then(|| (format!("scene.{index}"), sight.scene.as_slice().into())),
            );
        }
        self.envs.save(&mut section);
        section
    }

    /// Where the episodes under way were not saved, the next rollout starts new ones.
    pub(super) fn restore(&mut self, section: &StateDict) -> Result<()> {
        let tensor = |name: &str| section.get(name).with_context(|| format!("its collector has no `{name}`"));
        self.episodes = tensor("episodes")?.iter::<i64>().sum::<i64>() as u64;
        self.sum_moments = <[f64; 3]>::try_from(&Vec::from_iter(tensor("sum_moments")?.iter())[..])?.into();
        self.envs.restore(section)?;
        if self.envs.is_waiting() {
            let instances = self.envs.receive()?.len();
            let memories: Vec<f32> = tensor("memories")?.iter().collect();
            let memory = |(index, row): (usize, &[f32])| {
                let scene =
                    section.get(&format!("scene.{index}")).map_or(Vec::new(), |scene| scene.iter().collect());
                Memory {
                    sight: Sight { gaze: [row[0], row[1]], scene, surprise: 0.0 },
                    state: row[2..].to_vec(),
                }
            };
            self.memories = memories.chunks(memories.len() / instances).enumerate().map(memory).collect();
            self.discounted_sums = tensor("discounted_sums")?.iter().collect();
        }
        Ok(())
    }
}
