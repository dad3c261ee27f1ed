//! How a RAM tracks, and the three methods of the tracking slides by which it learns.

use anyhow::Result;
use burn::prelude::*;
use foveate_env::geometry::{FrameShape, Point, RotatedBox};
use foveate_env::rng::{KeyedRng, Purpose};
use foveate_models::networks::Policy;
use foveate_models::networks::{EpisodeBatch, LocationSource, Ram};
use foveate_models::nn::RnnState;
use foveate_models::nn::loss::distance;
use foveate_models::ops::{self, indices, points, values};
use foveate_models::rl::{
    discounted_returns, gaussian_log_prob, hit_reward, reinforce, truncated_importance,
};

use super::config::Method;
use super::episode_buffer::StoredBatch;
use super::loader::{Batch, ClipLoader, Episode};
use super::model::{StepFn, StepOutput, TrackingContext, TrackingModel};
use super::track::Track;
use crate::tasks::gaze::{gaze_noise, log_kernels};

pub(crate) struct RamBatch {
    clips: Batch,
    /// What is added to each step's mean gaze: `[N, 2]`.
    noise: Tensor<2>,
    /// Under the method `pool`, an earlier batch and how it was played.
    past: Option<(Batch, StoredBatch)>,
}

impl TrackingModel for Ram {
    type Batch = RamBatch;

    fn multiply_adds(&self) -> usize {
        self.multiply_adds_per_step()
    }

    fn log_start(&self) {
        log_kernels(self);
    }

    fn collect(
        &self,
        TrackingContext { loader, seed, examples, rng, buffer }: TrackingContext,
    ) -> Result<RamBatch> {
        let method = loader.config.method;
        let clips = loader.load(seed, Purpose::Train, examples)?;
        let noise =
            Rollout { agent: self, loader, batch: &clips }.noise((method != Method::Distance).then_some(rng));
        let mut past = None;
        if method == Method::Pool {
            if let Some(played) = buffer.sample(rng) {
                past = Some((loader.load(seed, Purpose::Train, &played.examples)?, played.clone()));
            }
            let (_, gazes, log_prob) =
                Rollout { agent: &self.valid(), loader, batch: &clips }.sample(noise.clone());
            buffer.add(StoredBatch { examples: examples.to_vec(), gazes, log_prob });
        }
        Ok(RamBatch { clips, noise, past })
    }

    fn loss(&self, loader: &ClipLoader, RamBatch { clips, noise, past }: RamBatch) -> Tensor<1> {
        let rollout = Rollout { agent: self, loader, batch: &clips };
        if loader.config.method == Method::Distance {
            return rollout.distance_loss(noise);
        }
        let (hidden, gazes, log_prob) = rollout.sample(noise);
        let on_policy_loss = ops::mean(rollout.reinforce(hidden, &gazes, log_prob));
        let Some((batch, played)) = &past else { return on_policy_loss };
        (on_policy_loss + Rollout { batch, ..rollout }.off_policy_loss(played)) / 2.0
    }

    fn play(&self, loader: &ClipLoader, batch: &Batch, rng: Option<&mut KeyedRng>) -> Vec<Vec<Track>> {
        let rollout = Rollout { agent: self, loader, batch };
        let noise = rollout.noise(rng);
        let (_, mean) = rollout.forward(LocationSource::Policy(noise.clone()));
        let chosen = values((mean + noise).clamp(-1.0, 1.0));
        let mut chosen = chosen.as_chunks().0.iter().copied();
        let track = |episode: &Episode| {
            let later = chosen.by_ref().take(episode.clip.frame_count() - 1);
            let gazes = std::iter::once(episode.first_gazes[0]).chain(later);
            vec![Track::from_gazes(gazes.map(|gaze| loader.shape.to_pixels(gaze)), episode.first_boxes[0])]
        };
        batch.episodes.iter().map(track).collect()
    }

    fn step_fn(self, count: usize, device: &Device) -> StepFn {
        let mut state = RnnState::zeros(count, self.config().hidden_units, device);
        Box::new(move |image, boxes| {
            let [_, channels, height, width] = image.dims();
            let shape = FrameShape { channels, height, width };
            let device = image.device();
            let gazes: Vec<_> = boxes.iter().map(|bbox| shape.to_gaze(bbox.centre)).collect();
            let images = image.select(0, indices(vec![0; count], &device));
            let gazes = points(&gazes, &device);
            state = self.step(&images, gazes.clone(), state.clone());
            let next_gazes = values(self.next_mean(state.hidden.clone(), gazes).clamp(-1.0, 1.0));
            let output = |(&bbox, &next): (&RotatedBox, &[f32; 2])| StepOutput {
                bbox,
                next_gaze: RotatedBox { centre: shape.to_pixels(next), ..bbox },
                class_probs: Vec::new(),
            };
            boxes.iter().zip(next_gazes.as_chunks().0).map(output).collect()
        })
    }
}

/// A batch as the agent plays it. An episode's last frame is scored but never seen, so it is no step.
struct Rollout<'a> {
    agent: &'a Ram,
    loader: &'a ClipLoader,
    batch: &'a Batch,
}

impl Rollout<'_> {
    fn lengths(&self) -> Vec<usize> {
        self.batch.image_indices.iter().map(|frames| frames.len() - 1).collect()
    }

    /// For each step, where the target will be in the next frame.
    fn targets(&self) -> impl Iterator<Item = Point> {
        self.batch.episodes.iter().flat_map(|episode| &episode.clip.paths[0][1..]).map(|bbox| bbox.centre)
    }

    /// `[N, 2]`, and 0 without `rng`.
    fn noise(&self, rng: Option<&mut KeyedRng>) -> Tensor<2> {
        let ClipLoader { config, device, .. } = self.loader;
        let steps = self.lengths().iter().sum();
        match rng {
            Some(rng) => points(&gaze_noise(rng, steps, config.location_std), device),
            None => points(&vec![[0.0; 2]; steps], device),
        }
    }

    /// The hidden states, `[N, hidden]`, and the mean of the gaze after each, `[N, 2]`.
    fn forward(&self, locations: LocationSource) -> (Tensor<2>, Tensor<2>) {
        let Batch { episodes, images, image_indices } = self.batch;
        let first_gazes: Vec<_> = episodes.iter().map(|episode| episode.first_gazes[0]).collect();
        self.agent.forward_with_means(&EpisodeBatch {
            images: images.clone(),
            image_indices: image_indices
                .iter()
                .flat_map(|frames| &frames[..frames.len() - 1])
                .copied()
                .collect(),
            lengths: self.lengths(),
            first_gaze: points(&first_gazes, &self.loader.device),
            locations,
        })
    }

    fn distance_loss(&self, noise: Tensor<2>) -> Tensor<1> {
        let (_, mean) = self.forward(LocationSource::Policy(noise));
        let targets: Vec<_> = self.targets().map(|target| self.loader.shape.to_gaze(target)).collect();
        distance(mean, points(&targets, &self.loader.device))
    }

    /// The hidden state after each step, the gaze that `noise` then draws, and its log density.
    fn sample(&self, noise: Tensor<2>) -> (Tensor<2>, Tensor<2>, Tensor<2>) {
        let (hidden, mean) = self.forward(LocationSource::Policy(noise.clone()));
        let gazes = mean.clone().without_autodiff() + noise;
        let log_prob = gaussian_log_prob(gazes.clone(), mean, self.loader.config.location_std);
        (hidden, gazes, log_prob)
    }

    /// REINFORCE on the gazes of a past batch, each weighted by how likely it still is.
    fn off_policy_loss(&self, past: &StoredBatch) -> Tensor<1> {
        let (hidden, mean) = self.forward(LocationSource::Given(past.gazes.clone()));
        let log_prob = gaussian_log_prob(past.gazes.clone(), mean, self.loader.config.location_std);
        let importance = truncated_importance(log_prob.clone(), past.log_prob.clone());
        ops::mean(self.reinforce(hidden, &past.gazes, log_prob) * importance)
    }

    /// The loss of each step: `[N, 1]`.
    fn reinforce(&self, hidden: Tensor<2>, gazes: &Tensor<2>, log_prob: Tensor<2>) -> Tensor<2> {
        let ClipLoader { config, shape, device, .. } = self.loader;
        let targets = points(&self.targets().collect::<Vec<_>>(), device);
        let rewards = hit_reward(gazes.clone(), targets, config.retina().patch, [shape.width, shape.height]);
        let returns = discounted_returns(rewards, &self.lengths(), config.discount);
        reinforce(log_prob, returns, self.agent.baseline(hidden), config.pg_coef)
    }
}
