//! From an episode to a policy's input. This is all that a policy learns of a game.

use foveate_env::games::EnvSpec;
use foveate_models::sensor::{Retina, SceneRetina};

use super::config::PpoConfig;
use super::network::eye_of;
use super::normaliser::Normaliser;
use crate::tasks::games::{EnvConfig, Episode, Eye, take_differences};

/// Where a retina looks next in an episode, and what it keeps of its glimpses. The default is that of a start.
#[derive(Clone, Default)]
pub(super) struct Sight {
    pub(super) gaze: [f32; 2],
    /// A scene retina's memory, and how far its last glimpse departed from that.
    pub(super) scene: Vec<f32>,
    pub(super) surprise: f32,
}

#[derive(Clone)]
pub(super) struct Sensor {
    pub(super) spec: EnvSpec,
    pub(super) eye: Option<Eye>,
    /// The values of one input.
    pub(super) inputs: usize,
    /// The values of one frame, or of one of the retina's squares on it.
    frame_size: usize,
    frame_stack: usize,
    difference: Option<f32>,
    pub(super) normaliser: Normaliser,
}

impl Sensor {
    pub(super) fn new(config: &PpoConfig, spec: EnvSpec, [planes, plane_size]: [usize; 2]) -> Self {
        let normaliser = Normaliser::new(config, [planes, plane_size]);
        let eye = eye_of(config, spec);
        let EnvConfig { frame_stack, difference, .. } = config.env;
        let inputs = planes * plane_size;
        let frame_size = match eye {
            Some(Eye::Squares { retina, .. }) => retina.patch.pow(2) * spec.obs_shape.channels,
            _ => spec.obs_shape.values(),
        };
        Self { spec, eye, inputs, frame_size, frame_stack, difference, normaliser }
    }

    /// The values that it takes from a step's observations.
    pub(super) fn pixels_per_step(&self) -> usize {
        if let Some(Eye::Scene(retina)) = self.eye { retina.outputs() } else { self.inputs }
    }

    /// The stacked observations of each episode, a glimpse of them, or its memory after that: `[N, inputs]`.
    pub(super) fn view<'a>(&self, episodes: impl Iterator<Item = (&'a Episode, &'a mut Sight)>) -> Vec<f32> {
        self.view_through(self.eye, episodes)
    }

    /// As [`view`](Self::view), with `eye` in place of its own.
    pub(super) fn view_through<'a>(
        &self,
        eye: Option<Eye>,
        episodes: impl Iterator<Item = (&'a Episode, &'a mut Sight)>,
    ) -> Vec<f32> {
        let [_, height, width] = self.spec.obs_shape.dimensions();
        let mut inputs = Vec::with_capacity(episodes.size_hint().0 * self.inputs);
        let mut frames = Vec::new();
        let differ = |stack: &mut [f32]| {
            self.difference.into_iter().for_each(|gain| take_differences(stack, self.frame_size, gain));
        };
        for (episode, Sight { gaze, scene, surprise }) in episodes {
            frames.clear();
            episode.stack().for_each(|frame| self.spec.decode(frame, &mut frames));
            let shape = [frames.len() / (height * width), height, width];
            match eye {
                None => {
                    differ(&mut frames);
                    inputs.extend(&frames);
                }
                Some(Eye::Squares { retina, spatiotopic }) => {
                    let view = if spatiotopic { Retina::spatiotopic_view } else { Retina::view };
                    let mut squares = view(&retina, &frames, shape, *gaze);
                    squares.chunks_mut(self.frame_stack * self.frame_size).for_each(differ);
                    inputs.extend(squares);
                }
                Some(Eye::Scene(retina)) => {
                    differ(&mut frames);
                    *surprise = retina.look(&frames, *gaze, scene);
                    inputs.extend(&scene[..self.inputs]);
                }
            }
        }
        inputs
    }

    /// Its eye, if a memory of the scene took in the periphery alone.
    pub(super) fn eye_without_fovea(&self) -> Option<Eye> {
        match self.eye {
            Some(Eye::Scene(retina)) => Some(Eye::Scene(SceneRetina { fovea: [0; 2], ..retina })),
            eye => eye,
        }
    }

    /// The sum of the absolute differences in an input, if it has any.
    pub(super) fn motion(&self, input: &[f32]) -> f32 {
        let older = self.difference.map_or(0, |_| (self.frame_stack - 1) * self.frame_size);
        input
            .chunks(self.frame_stack * self.frame_size)
            .flat_map(|stack| &stack[..older])
            .map(|value| value.abs())
            .sum()
    }
}
