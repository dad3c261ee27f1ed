//! Tracking a target with the slides' three methods.

mod baselines;
mod batch;
mod pool;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::ball::Ball;
use foveate_env::scoring::{Tally, is_hit};
use foveate_env::stream::{Purpose, Stream, stream};
use foveate_env::world::{Point, World};
use foveate_models::agent::Agent;
use foveate_models::episodes::{Steering, points};
use foveate_models::loss;

use crate::config::{Method, Settings, TaskKind};
use crate::error::bad_input;
use crate::evaluation::Evaluation;
use crate::experiment::{Film, Shot, State, Tracer};
use crate::gaze::{gaze_noise, log_path};
use crate::setup::Setup;
use crate::trainer::{Draw, Task};
use baselines::Baseline;
use batch::{Batch, Stage};
use pool::{Experience, Pool};

pub(crate) struct Tracking {
    stage: Stage,
    settings: Settings,
    seed: u64,
    pool: Pool,
}

impl Tracking {
    pub(crate) fn new(settings: &Settings, seed: u64, setup: &Setup) -> Result<Self> {
        let world: Arc<dyn World> = match settings.task {
            TaskKind::Custom => setup.world.clone().ok_or_else(|| {
                bad_input!("`task` is custom, so only the program that defines its world can play it")
            })?,
            _ => Arc::new(Ball::new(settings.env.motion)),
        };
        let stage = Stage::new(world, settings.env.max_steps, &setup.device)?;
        Ok(Self { stage, settings: settings.clone(), seed, pool: Pool::new(settings.train.pool) })
    }

    fn std(&self) -> f32 {
        self.settings.model.location_std as f32
    }

    fn distance_loss(&self, agent: &Agent, batch: &Batch) -> Tensor<1> {
        let states = agent.unroll(&batch.episodes(Steering::Free(batch.no_noise())));
        let targets: Vec<_> = batch.targets().map(|target| self.stage.shape.to_gaze(target)).collect();
        loss::distance(agent.mean_gaze(states), points(&targets, &self.stage.device))
    }

    /// REINFORCE on episodes played now.
    fn fresh_loss(
        &self,
        agent: &Agent,
        batch: &Batch,
        noise: &mut Stream,
    ) -> (Tensor<1>, Tensor<2>, Tensor<2>) {
        let noise = points(&gaze_noise(noise, batch.rows(), self.std()), &self.stage.device);
        let states = agent.unroll(&batch.episodes(Steering::Free(noise.clone())));
        let mean = agent.mean_gaze(states.clone());
        let sample = mean.clone().without_autodiff() + noise;
        let log_p = loss::log_density(sample.clone(), mean, self.std());
        (
            self.reinforce(agent, batch, states, &sample, log_p.clone()).mean(),
            sample,
            log_p.without_autodiff(),
        )
    }

    /// REINFORCE on the gazes of a past batch, each weighted by how likely it still is.
    fn stale_loss(&self, agent: &Agent, past: &Experience) -> Result<Tensor<1>> {
        let batch = self.stage.draw(self.seed, Purpose::Train, &past.examples)?;
        let states = agent.unroll(&batch.episodes(Steering::Given(past.sample.clone())));
        let log_p = loss::log_density(past.sample.clone(), agent.mean_gaze(states.clone()), self.std());
        let weight = loss::truncated_importance(log_p.clone(), past.log_p.clone());
        Ok((self.reinforce(agent, &batch, states, &past.sample, log_p) * weight).mean())
    }

    fn reinforce(
        &self,
        agent: &Agent,
        batch: &Batch,
        states: Tensor<2>,
        sample: &Tensor<2>,
        log_p: Tensor<2>,
    ) -> Tensor<2> {
        let (train, shape) = (&self.settings.train, self.stage.shape);
        let targets = points(&batch.targets().collect::<Vec<_>>(), &self.stage.device);
        let rewards =
            loss::hits(sample.clone(), targets, self.settings.model.patch, [shape.width, shape.height]);
        let returns = loss::returns(rewards, &batch.lengths, train.discount as f32);
        loss::reinforce(log_p, returns, agent.baseline(states), train.reinforce_weight as f32)
    }

    /// The agent's gaze in every frame: its mean, plus `noise`.
    fn play(&self, agent: &Agent, batch: &Batch, noise: Tensor<2>) -> Vec<Vec<[f32; 2]>> {
        let states = agent.unroll(&batch.episodes(Steering::Free(noise.clone())));
        batch.gaze_paths(agent.mean_gaze(states) + noise)
    }

    /// Scores the gazes that `player` gives for the first `count` episodes of a stream.
    fn tally(
        &self,
        (seed, purpose, count): (u64, Purpose, usize),
        trace: &mut Tracer,
        mut player: impl FnMut(&Batch) -> Vec<Vec<[f32; 2]>>,
    ) -> Result<Tally> {
        let mut tally = Tally::default();
        for examples in (0..count as u64).collect::<Vec<_>>().chunks(self.settings.eval_batch()) {
            let batch = self.stage.draw(seed, purpose, examples)?;
            for (clip, gazes) in batch.clips.iter().zip(player(&batch)) {
                let gazes: Vec<Point> =
                    gazes.into_iter().map(|gaze| self.stage.shape.to_pixels(gaze)).collect();
                tally.add(&clip.path, &gazes, self.settings.model.patch);
                trace(&clip.path, &gazes);
            }
        }
        Ok(tally)
    }

    fn score(&self, tally: Tally) -> f64 {
        if self.stage.world.is_search() { tally.detection_rate() } else { tally.tracking_rate() }
    }
}

impl Task for Tracking {
    type Model = Agent;

    fn init(&self, rng: &mut Stream, device: &Device) -> Agent {
        self.settings.model.agent(self.stage.shape.channels, 0).init(rng, device)
    }

    fn log_path(&self, agent: &Agent) {
        log_path(agent);
    }

    fn examples(&self) -> Option<usize> {
        Some(self.settings.train.examples).filter(|&count| count > 0)
    }

    fn loss(&mut self, agent: &Agent, Draw { examples, rng: noise, .. }: Draw) -> Result<Tensor<1>> {
        let batch = self.stage.draw(self.seed, Purpose::Train, examples)?;
        match self.settings.train.method {
            Method::Distance => Ok(self.distance_loss(agent, &batch)),
            Method::Reinforce => Ok(self.fresh_loss(agent, &batch, noise).0),
            Method::Pool => {
                let (mut loss, sample, log_p) = self.fresh_loss(agent, &batch, noise);
                if let Some(past) = self.pool.pick(noise) {
                    loss = (loss + self.stale_loss(agent, past)?) / 2.0;
                }
                self.pool.push(Experience { examples: examples.to_vec(), sample, log_p });
                Ok(loss)
            }
        }
    }

    fn metric(&self) -> &'static str {
        if self.stage.world.is_search() { "detection_rate" } else { "tracking_rate" }
    }

    fn validate(&self, agent: &Agent) -> Result<f64> {
        let episodes = (self.seed, Purpose::Validation, self.settings.eval.validation);
        Ok(self
            .score(self.tally(episodes, &mut |_, _| (), |batch| self.play(agent, batch, batch.no_noise()))?))
    }

    fn evaluate(&self, agent: &Agent, seed: u64, trace: &mut Tracer) -> Result<Evaluation> {
        let episodes = (seed, Purpose::Test, self.settings.eval.episodes);
        let tally = self.tally(episodes, trace, |batch| self.play(agent, batch, batch.no_noise()))?;
        let mut details = BTreeMap::from([
            ("tracking_rate".to_owned(), tally.tracking_rate()),
            ("detection_rate".to_owned(), tally.detection_rate()),
            ("mean_distance".to_owned(), tally.mean_distance()),
        ]);
        let mut rng = stream(seed, Purpose::Baseline, 0);
        let mut baselines = BTreeMap::new();
        for (name, baseline) in Baseline::ALL {
            let play =
                |batch: &Batch| baseline.play(&self.stage, self.settings.model.retina(), batch, &mut rng);
            baselines.insert(name.to_owned(), self.score(self.tally(episodes, &mut |_, _| (), play)?));
        }
        if self.settings.train.method != Method::Distance {
            let mut noise =
                |batch: &Batch| points(&gaze_noise(&mut rng, batch.rows(), self.std()), &self.stage.device);
            let sampled =
                self.tally(episodes, &mut |_, _| (), |batch| self.play(agent, batch, noise(batch)))?;
            details.insert("sampled_score".to_owned(), self.score(sampled));
        }
        Ok(Evaluation { baselines, details, ..Evaluation::new(self.metric(), self.score(tally), episodes.2) })
    }

    fn films(&self, agent: &Agent, count: usize) -> Result<Vec<Film>> {
        let batch = self.stage.draw(self.seed, Purpose::Test, &(0..count as u64).collect::<Vec<_>>())?;
        let (shape, retina) = (self.stage.shape, self.settings.model.retina());
        let film = |(clip, gazes): (&foveate_env::world::Clip, Vec<[f32; 2]>)| {
            let mut hits = 0;
            let shot = |(t, gaze)| {
                let success = is_hit(clip.path[t], shape.to_pixels(gaze), retina.patch);
                hits += usize::from(success && t > 0);
                Shot {
                    image: self.stage.frame(clip, t).to_vec(),
                    gaze,
                    caption: format!("{hits}/{t}"),
                    success,
                }
            };
            let shots: Vec<Shot> = gazes.into_iter().enumerate().map(shot).collect();
            Film {
                shape,
                retina: Some(retina),
                note: format!("held {hits} of {} frames", shots.len() - 1),
                shots,
            }
        };
        Ok(batch.clips.iter().zip(self.play(agent, &batch, batch.no_noise())).map(film).collect())
    }

    fn save(&self, state: &mut State) {
        state.replay = self.pool.save();
    }

    fn restore(&mut self, state: &mut State) -> Result<()> {
        self.pool.restore(std::mem::take(&mut state.replay), &self.stage.device)
    }
}
