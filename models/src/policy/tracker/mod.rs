//! DRAM for tracking: it follows one or several objects, and zooms, turns and names them as it goes.

mod config;
mod output;

use burn::nn::Linear;
use burn::prelude::*;

pub use config::TrackerNetConfig;
pub use output::TrackerOutput;

use super::filter::{CorrelationFilter, FilterState};
use super::ram::RamConfig;
use crate::encoder::ConvEncoder;
use crate::nn::RnnState;
use crate::ops::points;
use crate::sensor::{BoxTensor, shifts};

/// A refresh of a matcher's memory costs more than a search, so it comes only after so many frames.
const REFRESH_EVERY: usize = 3;
/// Below this confidence the object may be hidden, and the memory takes less of what is seen.
const SURE: f32 = 0.5;

/// Two recurrent layers over convolutional glimpses through a [`AffineSensor`] (after Ba et al. 2014).
///
/// The lower layer has a state for each object, which it measures and names. The upper one takes the
/// objects in turn with a single state, and steers.
#[derive(Module, Debug)]
pub struct TrackerNet {
    convolutions: ConvEncoder,
    matcher: Option<CorrelationFilter>,
    patch: Linear,
    gaze: Linear,
    lower: Linear,
    upper: Linear,
    measure: Linear,
    location: Linear,
    baseline: Linear,
    action: Option<Linear>,
    #[module(skip)]
    config: TrackerNetConfig,
}

/// What a follower carries from frame to frame. It holds no position, so each frame may be cropped anew.
#[derive(Clone, Debug)]
pub struct TrackerState {
    lower: RnnState,
    upper: RnnState,
    /// The shift from the last box to the present gaze.
    lead: Tensor<2>,
    template: Option<FilterState>,
    frames: usize,
}

impl TrackerNet {
    /// The sizes that it was built with.
    pub fn config(&self) -> &TrackerNetConfig {
        &self.config
    }

    /// The state before the first frame.
    pub fn blank(&self, episodes: usize, objects: usize, device: &Device) -> TrackerState {
        let [lower, upper] = [episodes * objects, episodes]
            .map(|rows| RnnState::blank(rows, self.config.agent.hidden_units, device));
        TrackerState {
            lower,
            upper,
            lead: Tensor::zeros([episodes * objects, 2], device),
            template: None,
            frames: 0,
        }
    }

    /// Looks at `images[picks[i]]` from `gaze[i]`. `noise` is a move that is added to the next gaze.
    pub fn step(
        &self,
        images: &Tensor<4>,
        picks: &[usize],
        gaze: BoxTensor,
        noise: Tensor<2>,
        recall: &mut TrackerState,
    ) -> TrackerOutput {
        let (RamConfig { kernels, .. }, unit) = (self.config.agent, self.config.unit());
        let (eye, [_, _, height, width]) = ((&self.convolutions, images, picks), images.dims());
        let size = [width as f32, height as f32];
        let found = self.matcher.as_ref().map(|matcher| {
            let template = recall.template.get_or_insert_with(|| matcher.memorise(eye, &gaze));
            matcher.search(template, eye, &gaze, recall.frames == 0)
        });
        let (anchor, seen, bearings) = match &found {
            Some(found) => {
                let jump = gaze.towards(&found.pose, unit).narrow(1, 0, 2);
                (found.pose.clone(), found.clues.clone(), recall.lead.clone() + jump)
            }
            None => {
                let seen = self.convolutions.forward(kernels.gaze_through(
                    &self.config.lens(),
                    images,
                    picks,
                    &gaze,
                ));
                let place = gaze.centres() * 2.0 / points(&[size], &images.device()) - 1.0;
                (gaze.clone(), seen, Tensor::cat(vec![recall.lead.clone(), place], 1))
            }
        };
        let what = kernels.rectified(&self.patch, seen);
        let upper =
            self.think(Tensor::cat(vec![what.clone(), kernels.rectified(&self.gaze, bearings)], 1), recall);

        let measure = kernels.linear(&self.measure, Tensor::cat(vec![what, recall.lower.hidden.clone()], 1));
        let measure = measure * self.config.agent.gaze_scale;
        let within = |poses: BoxTensor| poses.kept_within(size, self.config.span / 8.0);
        let here = within(anchor.moved(self.damped(measure.clone().without_autodiff()), unit));
        let shift = kernels.linear(&self.location, upper.clone()) * self.config.agent.gaze_scale;
        let next = within(here.moved(shifts(shift.clone().without_autodiff()) + noise, unit));
        recall.lead = here.towards(&next, unit).narrow(1, 0, 2);
        recall.frames += 1;

        // Training clips are too short for the memory to change, so they spare the work.
        if let Some((matcher, found)) = self.matcher.as_ref().zip(found.as_ref())
            && recall.frames.is_multiple_of(REFRESH_EVERY)
            && !measure.is_autodiff()
        {
            let frames = (found.confidence.clone() / SURE).clamp_max(1.0).square() * REFRESH_EVERY as f32;
            recall.template =
                recall.template.take().map(|template| matcher.refresh(template, eye, &here, frames));
        }
        TrackerOutput {
            gaze,
            anchor,
            measure,
            here,
            shift,
            next,
            baseline: kernels.linear(&self.baseline, upper.detach()),
            classes: self.action.as_ref().map(|action| kernels.linear(action, recall.lower.hidden.clone())),
            confidence: found.as_ref().map(|found| found.confidence.clone()),
            places: found.map(|found| found.logits),
        }
    }

    /// Runs both layers, and returns the upper one's state after each object.
    fn think(&self, glimpse: Tensor<2>, recall: &mut TrackerState) -> Tensor<2> {
        let (RamConfig { core, kernels, .. }, [episodes, _]) = (self.config.agent, recall.upper.cell.dims());
        let step = |layer, input, memory: &RnnState| {
            // A matcher learns on a few frames and plays thousands, so its cells must not fill up.
            let cell = if self.matcher.is_some() { memory.cell.clone() * 0.5 } else { memory.cell.clone() };
            kernels.step(core, layer, input, RnnState { hidden: memory.hidden.clone(), cell })
        };
        recall.lower = step(&self.lower, glimpse, &recall.lower);
        let visit = |lower: Tensor<2>| {
            recall.upper = step(&self.upper, lower, &recall.upper);
            recall.upper.hidden.clone()
        };
        Tensor::cat(recall.lower.hidden.clone().split(episodes, 0).into_iter().map(visit).collect(), 0)
    }

    /// The part of a measured move that its box takes on.
    fn damped(&self, measure: Tensor<2>) -> Tensor<2> {
        let [size, aspect] = self.config.zoom.unwrap_or_default();
        let (own, other) = ((size + aspect) / 2.0, (size - aspect) / 2.0);
        let shares = [
            [1.0, 0.0, 0.0, 0.0, 0.0],
            [0.0, 1.0, 0.0, 0.0, 0.0],
            [0.0, 0.0, own, other, 0.0],
            [0.0, 0.0, other, own, 0.0],
            [0.0, 0.0, 0.0, 0.0, f32::from(self.config.turn)],
        ];
        let shares = Tensor::from_data(shares, &measure.device());
        measure.matmul(shares)
    }

    /// How far the measures of `sight` are from `targets`, and a matcher's search too: `[rows, 1]`.
    pub fn measuring_loss(&self, sight: &TrackerOutput, targets: &BoxTensor) -> Tensor<2> {
        let decisions = BoxTensor::new(&[self.config.decisions()], &targets.0.device()).0;
        let errors = (sight.measure.clone() - sight.anchor.towards(targets, self.config.unit())) * decisions;
        // Nearly the absolute error, which a lost object cannot blow up.
        let loss = (errors.square() + 1e-4).sqrt().sum_dim(1);
        match self.matcher.as_ref().zip(sight.places.clone()) {
            Some((matcher, logits)) => loss * 2.0 + matcher.loss(logits, &sight.gaze, targets),
            None => loss,
        }
    }
}
