//! Gazes that need no training. Like the agent, they see only through the retina.

mod cells;

use anyhow::Result;
use foveate_env::geometry::{Kalman, Point, RotatedBox};
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use rayon::prelude::*;

use super::loader::{Batch, ClipLoader, Episode};
use super::scores::Scores;
use super::track::Track;
use crate::tasks::agent::FirstGaze;
use crate::tasks::gaze::random_gaze;
use crate::train::GazeTrace;
use cells::Cells;

/// The most validation episodes on which a baseline's settings are chosen.
const TUNING_EPISODES: usize = 100;
// The grid of that search.
const THRESHOLDS: [f32; 4] = [0.0, 0.3, 0.6, 0.85];
const PATIENCES: [usize; 3] = [0, 5, 20];
const PROCESS_NOISES: [f32; 3] = [0.05, 0.15, 0.4];
const GATES: [f32; 3] = [2.0, 4.0, 1e3];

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
        process_noise: f32,
        gate: f32,
    },
}

#[derive(Clone, Copy)]
pub(super) struct BaselineConfig {
    /// Cells no brighter than this are background.
    threshold: f32,
    /// After more frames than this without a detection, it looks from the centre, where it sees most.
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
        // Brightness says nothing of what a correlation filter follows.
        if loader.config.has_correlation_filter() {
            return Ok(vec![Self::Random, Self::Fixed]);
        }
        let episodes = loader.config.trainer.eval.validation_episodes.min(TUNING_EPISODES);
        let batch =
            loader.batches(seed, Purpose::Validation, episodes).next().expect("there is an episode")?;
        let best = |candidates: Vec<Self>| {
            let score = |candidate: Self| {
                let mut scores = Scores::new(loader);
                let tracks = candidate.play(loader, &batch, &mut keyed_rng(seed, Purpose::Baseline, 1));
                scores.add(&batch, tracks, &mut GazeTrace::default());
                (candidate, scores.score())
            };
            let scored: Vec<_> = candidates.into_par_iter().map(score).collect();
            scored.into_iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a candidate").0
        };
        let configs =
            THRESHOLDS.map(|threshold| PATIENCES.map(|patience| BaselineConfig { threshold, patience }));
        let mut reflexes = Vec::new();
        let mut filters = Vec::new();
        for &config in configs.as_flattened() {
            reflexes.push(Self::Reflex(config));
            for process_noise in PROCESS_NOISES.map(|noise| noise * loader.config.scene.speed) {
                filters.extend(GATES.map(|gate| Self::Kalman { config, process_noise, gate }));
            }
        }
        Ok(vec![Self::Random, Self::Fixed, best(reflexes), best(filters)])
    }

    /// A track for each object of each episode.
    pub(super) fn play(self, loader: &ClipLoader, batch: &Batch, rng: &mut KeyedRng) -> Vec<Vec<Track>> {
        let tracks = |episode: &Episode| {
            (0..episode.first_boxes.len()).map(|object| self.track(loader, episode, object, rng)).collect()
        };
        batch.episodes.iter().map(tracks).collect()
    }

    fn track(self, loader: &ClipLoader, episode: &Episode, object: usize, rng: &mut KeyedRng) -> Track {
        let shape = loader.shape;
        let frames = episode.clip.frame_count();
        let first_box = episode.first_boxes[object];
        let is_given = loader.config.first_gaze == FirstGaze::Target;
        let mut kalman =
            Kalman::new(first_box.centre, if is_given { 0.0 } else { 1e4 }, loader.config.scene.speed);
        let mut gaze = episode.first_gazes[object];
        let mut last_detection = is_given.then_some(0);
        let mut track = Track::from_gazes(std::iter::empty(), first_box);
        for t in 0..frames {
            let centre = shape.to_pixels(gaze);
            let glimpse = |config: BaselineConfig| {
                Cells::new(&loader.config, shape, loader.frame(&episode.clip, t), gaze, config.threshold)
            };
            let mut aim_unless_lost = |target: Point, is_detected: bool, config: BaselineConfig| {
                last_detection = is_detected.then_some(t).or(last_detection);
                let is_lost = last_detection.is_none_or(|last| t - last > config.patience);
                if is_lost { [0.0; 2] } else { shape.to_gaze(target).map(|value| value.clamp(-1.0, 1.0)) }
            };
            let (estimate, next_gaze) = match self {
                Self::Random if t + 1 == frames => (centre, gaze),
                Self::Random => (centre, random_gaze(rng)),
                Self::Fixed => (centre, if is_given { gaze } else { [0.0; 2] }),
                Self::Reflex(config) => {
                    let detection = glimpse(config).brightest(centre);
                    let estimate = detection.unwrap_or(centre);
                    (estimate, aim_unless_lost(estimate, detection.is_some(), config))
                }
                Self::Kalman { config, process_noise, gate } => {
                    let detection = glimpse(config).likeliest(kalman.position, kalman.variance(), gate);
                    detection.inspect(|&(point, variance)| kalman.correct(point, variance));
                    let estimate = kalman.position;
                    kalman.predict(process_noise);
                    let field = [shape.width, shape.height];
                    kalman.position = [0, 1].map(|axis| kalman.position[axis].clamp(0.0, field[axis] as f32));
                    (estimate, aim_unless_lost(kalman.position, detection.is_some(), config))
                }
            };
            track.gazes.push(RotatedBox { centre, ..first_box });
            track.boxes.push(RotatedBox { centre: estimate, ..first_box });
            gaze = next_gaze;
        }
        track
    }
}
