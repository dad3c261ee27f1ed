//! Plays whole episodes, to score or to film them.

use std::collections::{BTreeMap, VecDeque};

use anyhow::Result;
use foveate_env::games::{EnvCommand, EnvSpec, TimeStep};
use foveate_env::geometry::FrameShape;
use foveate_env::rng::{Purpose, keyed_rng};
use rand::RngExt;

use super::policy::{BehaviourPolicy, Preprocessor};
use super::time_limit::TimeLimit;
use crate::train::{EpisodeVideo, VideoFrame};

/// The episodes that are played at once.
const SEATS: usize = 16;

pub(super) struct DqnEvaluator<'a> {
    pub(super) games: &'a mut TimeLimit,
    pub(super) preprocessor: &'a Preprocessor,
    pub(super) seed: u64,
    pub(super) purpose: Purpose,
    pub(super) episodes: usize,
}

/// An episode under way.
struct Seat {
    copy: usize,
    episode: usize,
    order: EnvCommand,
    frames: VecDeque<Vec<u8>>,
    earned: f64,
}

impl DqnEvaluator<'_> {
    /// Every episode is played to its end, so short ones get no more weight than long ones.
    fn play(
        &mut self,
        behaviour: BehaviourPolicy,
        mut watch: impl FnMut(&mut TimeLimit, &Seat, &TimeStep) -> Result<()>,
    ) -> Result<()> {
        let (mut rng, mut episodes) = (keyed_rng(self.seed, Purpose::Baseline, 0), 0..self.episodes);
        let mut begin = |copy| {
            let episode = episodes.next()?;
            let order = EnvCommand::Reset(keyed_rng(self.seed, self.purpose, episode as u64).random());
            Some(Seat { copy, episode, order, frames: VecDeque::new(), earned: 0.0 })
        };
        let mut seats: Vec<Seat> = (0..SEATS).map_while(&mut begin).collect();
        while !seats.is_empty() {
            self.games.send(&Vec::from_iter(seats.iter().map(|seat| (seat.copy, seat.order))))?;
            let steps = self.games.receive()?;
            for (seat, step) in seats.iter_mut().zip(&steps) {
                seat.frames.pop_front();
                seat.frames.resize(self.preprocessor.stack, step.frame.clone());
                seat.earned += f64::from(step.reward);
                watch(self.games, seat, step)?;
            }
            let stacks = seats.iter().map(|seat| seat.frames.iter().map(Vec::as_slice));
            let actions = self.preprocessor.act(behaviour, stacks, &mut rng);
            let next = |((seat, step), action): ((Seat, TimeStep), usize)| match step.stage.is_last() {
                true => begin(seat.copy),
                false => Some(Seat { order: EnvCommand::Act(action), ..seat }),
            };
            seats = seats.into_iter().zip(steps).zip(actions).filter_map(next).collect();
        }
        Ok(())
    }

    /// The mean return, and how often each event comes in an episode.
    pub(super) fn score(&mut self, behaviour: BehaviourPolicy) -> Result<(f64, BTreeMap<String, f64>)> {
        let (mut total, mut events, count) = (0.0, BTreeMap::new(), self.episodes as f64);
        self.play(behaviour, |_, _, step| {
            total += f64::from(step.reward);
            step.events.iter().for_each(|&event| *events.entry(event).or_insert(0.0) += 1.0);
            Ok(())
        })?;
        Ok((total / count, events.into_iter().map(|(event, sum)| (event.to_owned(), sum / count)).collect()))
    }

    pub(super) fn films(&mut self, behaviour: BehaviourPolicy) -> Result<Vec<EpisodeVideo>> {
        let spec = self.preprocessor.spec;
        let blank =
            |_| EpisodeVideo { shape: spec.shape, retina: None, shots: Vec::new(), note: String::new() };
        let mut films: Vec<EpisodeVideo> = (0..self.episodes).map(blank).collect();
        self.play(behaviour, |games, seat, step| {
            let (shape, image) = match games.still(seat.copy)? {
                Some((shape, bytes)) => (shape, bytes.iter().map(|&byte| f32::from(byte) / 255.0).collect()),
                None => portrait(spec, &step.frame),
            };
            let (film, earned) = (&mut films[seat.episode], seat.earned);
            if film.shots.is_empty() || film.shape == shape {
                (film.shape, film.note) =
                    (shape, format!("earned {earned:.0} in {} steps", film.shots.len()));
                film.shots.push(VideoFrame {
                    lens: None,
                    image,
                    gaze: [0.0; 2],
                    caption: format!("{earned:.0}"),
                    success: earned > 0.0,
                });
            }
            Ok(())
        })?;
        Ok(films)
    }
}

/// A frame as a picture: an image at most about 240 wide with its brightest channel, or a bar for each value.
fn portrait(spec: EnvSpec, frame: &[u8]) -> (FrameShape, Vec<f32>) {
    const BARS: usize = 64;
    let (mut values, FrameShape { height, width, .. }) = (Vec::new(), spec.shape);
    spec.decode(frame, &mut values);
    if height > 1 {
        let stride = height.max(width).div_ceil(240);
        let shape =
            FrameShape { channels: 1, height: height.div_ceil(stride), width: width.div_ceil(stride) };
        let firsts = (0..shape.values()).map(|at| stride * (at / shape.width * width + at % shape.width));
        let brightest =
            |first: usize| values[first..].iter().step_by(height * width).fold(0.0, |a, &b| b.max(a));
        return (shape, firsts.map(brightest).collect());
    }
    let lit = |at: usize| {
        let level = 1.0 - (2 * (at / BARS) + 1) as f32 / BARS as f32;
        let value = values[at % BARS * values.len() / BARS].tanh();
        f32::from(level * value >= 0.0 && level.abs() <= value.abs() + 1.0 / BARS as f32)
    };
    (FrameShape { channels: 1, height: BARS, width: BARS }, (0..BARS * BARS).map(lit).collect())
}
