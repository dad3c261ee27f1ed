//! Gazes that need no training. Like the agent, they see only through the retina.

mod cells;
mod kalman;

use anyhow::Result;
use foveate_env::geometry::{Point, RotatedBox};
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use rayon::prelude::*;

use super::Track;
use super::loader::{Batch, ClipLoader, Episode};
use super::scores::Scores;
use crate::algorithms::gaze::random_gaze;
use crate::config::FirstGaze;
use cells::Cells;
use kalman::Kalman;

/// The most validation episodes on which a baseline's settings are chosen.
const TRIALS: usize = 100;

#[derive(Clone, Copy)]
pub(super) enum Baseline {
    Random,
    /// At the centre, or on the first box if that is given.
    Fixed,
    /// Jumps to the brightest retina cell.
    Reflex(BaselineConfig),
    /// Assumes a constant velocity, and takes the likeliest cell within `gate` standard deviations.
    Kalman {
        config: BaselineConfig,
        push: f32,
        gate: f32,
    },
}

#[derive(Clone, Copy)]
pub(super) struct BaselineConfig {
    /// Cells no brighter than this are background.
    floor: f32,
    /// After more frames than this without a find, it looks from the centre, where it sees most.
    patience: usize,
}

impl Baseline {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Random => "random",
            Self::Fixed => "fixed",
            Self::Reflex(_) => "reflex",
            Self::Kalman { .. } => "kalman",
        }
    }

    /// Each baseline, with the settings that do best on validation episodes of this very scene.
    pub(super) fn tuned(loader: &ClipLoader, seed: u64) -> Result<Vec<Self>> {
        // Brightness says nothing of what a matcher follows.
        if loader.settings.model.matching > 0 {
            return Ok(vec![Self::Random, Self::Fixed]);
        }
        let trials = loader.settings.eval.validation.min(TRIALS);
        let batch = loader.batches(seed, Purpose::Validation, trials).next().expect("there is a trial")?;
        let best = |candidates: Vec<Self>| {
            let score = |candidate: Self| {
                let mut scores = Scores::new(loader);
                let tracks = candidate.play(loader, &batch, &mut keyed_rng(seed, Purpose::Baseline, 1));
                scores.add(&batch, tracks, &mut |_, _| ());
                (candidate, scores.score())
            };
            let scored: Vec<_> = candidates.into_par_iter().map(score).collect();
            scored.into_iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a candidate").0
        };
        let config =
            [0.0, 0.3, 0.6, 0.85].map(|floor| [0, 5, 20].map(|patience| BaselineConfig { floor, patience }));
        let (config, speed) = (config.as_flattened(), loader.settings.env.speed as f32);
        let filters = config.iter().flat_map(|&config| {
            let gated =
                move |push| [2.0, 4.0, 1e3].map(|gate| Self::Kalman { config, push: push * speed, gate });
            [0.05, 0.15, 0.4].into_iter().flat_map(gated)
        });
        let reflexes = config.iter().copied().map(Self::Reflex);
        Ok(vec![Self::Random, Self::Fixed, best(reflexes.collect()), best(filters.collect())])
    }

    /// A track for each object of each episode.
    pub(super) fn play(self, loader: &ClipLoader, batch: &Batch, rng: &mut KeyedRng) -> Vec<Vec<Track>> {
        let tracks = |episode: &Episode| {
            (0..episode.first_boxes.len()).map(|k| self.follow(loader, episode, k, rng)).collect()
        };
        batch.episodes.iter().map(tracks).collect()
    }

    fn follow(self, loader: &ClipLoader, episode: &Episode, object: usize, rng: &mut KeyedRng) -> Track {
        let (shape, first, env) = (loader.shape, episode.first_boxes[object], &loader.settings.env);
        let given = env.first_gaze == FirstGaze::Target;
        let mut filter = Kalman::new(first.centre, if given { 0.0 } else { 1e4 }, env.speed as f32);
        let (mut gaze, mut track) = (episode.first_gazes[object], Track::of_gazes(std::iter::empty(), first));
        let aim = |point: Point| shape.to_gaze(point).map(|value| value.clamp(-1.0, 1.0));
        let mut last_find = given.then_some(0);
        for t in 0..episode.take.count() {
            let here = shape.to_pixels(gaze);
            let look = |config: BaselineConfig| {
                Cells::new(&loader.settings, shape, loader.frame(&episode.take, t), gaze, config.floor)
            };
            let mut unless_lost = |next: Point, finds: bool, config: BaselineConfig| {
                last_find = finds.then_some(t).or(last_find);
                if last_find.is_some_and(|last| t - last <= config.patience) { aim(next) } else { [0.0; 2] }
            };
            let (found, next) = match self {
                Self::Random if t + 1 == episode.take.count() => (here, gaze),
                Self::Random => (here, random_gaze(rng)),
                Self::Fixed => (here, if given { gaze } else { [0.0; 2] }),
                Self::Reflex(config) => {
                    let point = look(config).brightest(here);
                    (point.unwrap_or(here), unless_lost(point.unwrap_or(here), point.is_some(), config))
                }
                Self::Kalman { config, push, gate } => {
                    let measured = look(config).likeliest(filter.at, filter.variance(), gate);
                    measured.inspect(|&(point, variance)| filter.correct(point, variance));
                    let found = filter.at;
                    filter.predict(push, [shape.width as f32, shape.height as f32]);
                    (found, unless_lost(filter.at, measured.is_some(), config))
                }
            };
            track.gazes.push(RotatedBox { centre: here, ..first });
            track.boxes.push(RotatedBox { centre: found, ..first });
            gaze = next;
        }
        track
    }
}
