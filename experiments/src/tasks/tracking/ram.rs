//! The slides' agent and their three methods.

use anyhow::Result;
use burn::prelude::*;
use foveate_env::geometry::{FrameShape, Point, RotatedBox};
use foveate_env::rng::{KeyedRng, Purpose};
use foveate_models::nn::RnnState;
use foveate_models::ops::{indices, points, values};
use foveate_models::policy::{EpisodeBatch, LocationSource, Ram};
use foveate_models::rl;

use super::loader::{Batch, ClipLoader};
use super::{StepFn, StepOutput, Track, TrackingContext, TrackingModel};
use crate::algorithms::episode_buffer::{EpisodeBuffer, StoredBatch};
use crate::algorithms::gaze::{gaze_noise, log_path};
use crate::config::{Method, Settings};

impl TrackingModel for Ram {
    fn new(settings: &Settings, channels: usize, rng: &mut KeyedRng, device: &Device) -> Self {
        settings.model.agent(channels, 0).init(rng, device)
    }

    fn log_path(&self) {
        log_path(self);
    }

    fn loss(
        &self,
        TrackingContext { loader, seed, examples, rng }: TrackingContext,
        pool: &mut EpisodeBuffer,
    ) -> Result<Tensor<1>> {
        let batch = loader.draw(seed, Purpose::Train, examples)?;
        let rows = Rows { agent: self, loader, batch: &batch };
        match loader.settings.train.method {
            Method::Distance => Ok(rows.distance_loss()),
            Method::Reinforce => Ok(rows.fresh_loss(rng).0),
            Method::Pool => {
                let (mut loss, sample, log_p) = rows.fresh_loss(rng);
                if let Some(past) = pool.pick(rng) {
                    let batch = &loader.draw(seed, Purpose::Train, &past.examples)?;
                    loss = (loss + Rows { batch, ..rows }.stale_loss(past)) / 2.0;
                }
                pool.push(StoredBatch { examples: examples.to_vec(), sample, log_p });
                Ok(loss)
            }
        }
    }

    fn play(&self, loader: &ClipLoader, batch: &Batch, noise: Option<&mut KeyedRng>) -> Vec<Vec<Track>> {
        let rows = Rows { agent: self, loader, batch };
        let noise = rows.noise(noise);
        let chosen = values(
            (self.mean_gaze(rows.unroll(LocationSource::Free(noise.clone()))) + noise).clamp(-1.0, 1.0),
        );
        let mut chosen = chosen.as_chunks().0.iter().copied();
        let tracks = batch.episodes.iter().map(|episode| {
            let gazes =
                std::iter::once(episode.first_gazes[0]).chain(chosen.by_ref().take(episode.take.count() - 1));
            vec![Track::of_gazes(gazes.map(|gaze| loader.shape.to_pixels(gaze)), episode.first_boxes[0])]
        });
        tracks.collect()
    }

    fn step_fn(&self, count: usize, device: &Device) -> StepFn<'_> {
        let mut memory = RnnState::blank(count, self.config().hidden_units, device);
        Box::new(move |image, poses| {
            let [_, channels, height, width] = image.dims();
            let (shape, device) = (FrameShape { channels, height, width }, image.device());
            let gazes: Vec<_> = poses.iter().map(|pose| shape.to_gaze(pose.centre)).collect();
            let images = image.select(0, indices(vec![0; count], &device));
            memory = self.step(&images, points(&gazes, &device), memory.clone());
            let next = values(self.mean_gaze(memory.hidden.clone()).clamp(-1.0, 1.0));
            let glance = |(&here, &next): (&RotatedBox, &[f32; 2])| StepOutput {
                here,
                next: RotatedBox { centre: shape.to_pixels(next), ..here },
                classes: Vec::new(),
            };
            poses.iter().zip(next.as_chunks().0).map(glance).collect()
        })
    }
}

/// A batch as the agent plays it. An episode's last frame is scored but never seen, so it has no row.
struct Rows<'a> {
    agent: &'a Ram,
    loader: &'a ClipLoader,
    batch: &'a Batch,
}

impl Rows<'_> {
    fn std(&self) -> f32 {
        self.loader.settings.model.location_std as f32
    }

    fn lengths(&self) -> Vec<usize> {
        self.batch.picks.iter().map(|frames| frames.len() - 1).collect()
    }

    /// For each row, where the target will be in the next frame.
    fn targets(&self) -> impl Iterator<Item = Point> {
        self.batch.episodes.iter().flat_map(|episode| &episode.take.paths[0][1..]).map(|pose| pose.centre)
    }

    fn noise(&self, rng: Option<&mut KeyedRng>) -> Tensor<2> {
        let (rows, device) = (self.lengths().iter().sum(), &self.loader.device);
        rng.map_or_else(
            || Tensor::zeros([rows, 2], device),
            |rng| points(&gaze_noise(rng, rows, self.std()), device),
        )
    }

    fn unroll(&self, steering: LocationSource) -> Tensor<2> {
        let first: Vec<_> = self.batch.episodes.iter().map(|episode| episode.first_gazes[0]).collect();
        self.agent.unroll(&EpisodeBatch {
            images: self.batch.images.clone(),
            picks: self.batch.picks.iter().flat_map(|frames| &frames[..frames.len() - 1]).copied().collect(),
            lengths: self.lengths(),
            first_gaze: points(&first, &self.loader.device),
            steering,
        })
    }

    fn distance_loss(&self) -> Tensor<1> {
        let states = self.unroll(LocationSource::Free(self.noise(None)));
        let targets: Vec<_> = self.targets().map(|target| self.loader.shape.to_gaze(target)).collect();
        rl::distance(self.agent.mean_gaze(states), points(&targets, &self.loader.device))
    }

    /// REINFORCE on episodes played now, with their sampled gazes and the log density of those.
    fn fresh_loss(&self, rng: &mut KeyedRng) -> (Tensor<1>, Tensor<2>, Tensor<2>) {
        let noise = self.noise(Some(rng));
        let states = self.unroll(LocationSource::Free(noise.clone()));
        let mean = self.agent.mean_gaze(states.clone());
        let sample = mean.clone().without_autodiff() + noise;
        let log_p = rl::log_density(sample.clone(), mean, self.std());
        (self.reinforce(states, &sample, log_p.clone()).mean(), sample, log_p.without_autodiff())
    }

    /// REINFORCE on the gazes of a past batch, each weighted by how likely it still is.
    fn stale_loss(&self, past: &StoredBatch) -> Tensor<1> {
        let states = self.unroll(LocationSource::Given(past.sample.clone()));
        let log_p = rl::log_density(past.sample.clone(), self.agent.mean_gaze(states.clone()), self.std());
        let weight = rl::truncated_importance(log_p.clone(), past.log_p.clone());
        (self.reinforce(states, &past.sample, log_p) * weight).mean()
    }

    fn reinforce(&self, states: Tensor<2>, sample: &Tensor<2>, log_p: Tensor<2>) -> Tensor<2> {
        let ClipLoader { settings: Settings { model, train, .. }, shape, device, .. } = self.loader;
        let targets = points(&self.targets().collect::<Vec<_>>(), device);
        let rewards = rl::hits(sample.clone(), targets, model.patch, [shape.width, shape.height]);
        let returns = rl::returns(rewards, &self.lengths(), train.discount as f32);
        rl::reinforce(log_p, returns, self.agent.baseline(states), train.reinforce_weight as f32)
    }
}
