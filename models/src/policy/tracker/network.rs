//! The tracker network's step from one frame to the next.

use burn::nn::Linear;
use burn::prelude::*;
use rand::Rng;

use super::config::TrackerNetConfig;
use super::output::TrackerOutput;
use crate::encoder::ConvEncoder;
use crate::nn::init::{HEAD_GAIN, RELU_GAIN, linear};
use crate::nn::{Mode, RnnState};
use crate::ops::points;
use crate::policy::filter::{CorrelationFilter, FeatureSource, FilterState};
use crate::policy::ram::RamConfig;
use crate::sensor::{BOX_DIM, BoxTensor, shifts_as_deltas};

/// An update of the filter costs more than a search, so it comes only after so many frames.
const UPDATE_INTERVAL: usize = 3;
/// Below this confidence the object may be hidden, and the filter learns less from the frame.
const CONFIDENT: f32 = 0.5;

/// Two recurrent layers over convolutional glimpses through an affine sensor (after Ba et al. 2014).
///
/// The lower layer has a state for each object, and predicts its box and class. The upper one takes
/// the objects in turn with a single state, and chooses each one's next gaze.
#[derive(Module, Debug)]
pub struct TrackerNet {
    convolutions: ConvEncoder,
    matcher: Option<CorrelationFilter>,
    patch: Linear,
    gaze: Linear,
    lower: Linear,
    upper: Linear,
    /// The box regression head.
    pub(crate) measure: Linear,
    location: Linear,
    baseline: Linear,
    action: Option<Linear>,
    #[module(skip)]
    config: TrackerNetConfig,
}

/// What a [`TrackerNet`] carries from frame to frame. It holds no position, so each frame may be cropped anew.
#[derive(Clone, Debug)]
pub struct TrackerState {
    lower: RnnState,
    upper: RnnState,
    /// The shift from the last box to the present gaze: `[B, 2]`.
    last_shift: Tensor<2>,
    filter: Option<FilterState>,
    frames: usize,
}

impl TrackerNetConfig {
    /// Draws the weights from `rng`.
    ///
    /// # Panics
    /// If the convolutions do not [fit](crate::encoder::conv_shapes) the retina, or the
    /// [`FilterGeometry`](crate::policy::FilterGeometry) does not.
    pub fn init(&self, rng: &mut impl Rng, device: &Device) -> TrackerNet {
        let RamConfig { retina, channels, patch_units, gaze_units, hidden_units: hidden, kernels, .. } =
            self.agent;
        let convolutions =
            ConvEncoder::new(retina.output_shape(channels), &self.convolutions, kernels, rng, device);
        let filter = self.matcher.as_ref().map(|config| {
            CorrelationFilter::new(config, self.sensor(), &self.convolutions, self.agent, rng, device)
        });
        let appearance_features = filter.as_ref().map_or(convolutions.outputs, CorrelationFilter::outputs);
        let motion_features = if filter.is_some() { 2 } else { 4 };
        let gates = self.agent.core.gates() * hidden;
        let mut layer = |inputs, outputs, gain| linear(inputs, outputs, gain, rng, device);
        TrackerNet {
            patch: layer(appearance_features, patch_units, RELU_GAIN * self.agent.patch_gain),
            gaze: layer(motion_features, gaze_units, RELU_GAIN),
            lower: layer(patch_units + gaze_units + hidden, gates, 1.0),
            upper: layer(2 * hidden, gates, 1.0),
            measure: layer(patch_units + hidden, BOX_DIM, HEAD_GAIN),
            location: layer(hidden, 2, HEAD_GAIN),
            baseline: layer(hidden, 1, HEAD_GAIN),
            action: (self.agent.actions > 0).then(|| layer(hidden, self.agent.actions, HEAD_GAIN)),
            convolutions,
            matcher: filter,
            config: self.clone(),
        }
    }
}

impl TrackerNet {
    /// The sizes that it was built with.
    pub fn config(&self) -> &TrackerNetConfig {
        &self.config
    }

    /// The state before the first frame. A batch has `B = objects × episodes` rows.
    pub fn initial_state(&self, episodes: usize, objects: usize, device: &Device) -> TrackerState {
        let hidden = self.config.agent.hidden_units;
        TrackerState {
            lower: RnnState::zeros(episodes * objects, hidden, device),
            upper: RnnState::zeros(episodes, hidden, device),
            last_shift: Tensor::zeros([episodes * objects, 2], device),
            filter: None,
            frames: 0,
        }
    }

    /// One frame: row `i` looks at `images[image_indices[i]]` from `gaze[i]`.
    ///
    /// # Shapes
    /// - images: `[count, C, H, W]`
    /// - noise: `[B, 5]`, a delta that is added to the next gaze
    pub fn forward(
        &self,
        images: &Tensor<4>,
        image_indices: &[usize],
        gaze: BoxTensor,
        noise: Tensor<2>,
        state: &mut TrackerState,
        mode: Mode,
    ) -> TrackerOutput {
        let RamConfig { kernels, gaze_scale, .. } = self.config.agent;
        let unit = self.config.unit();
        let [_, _, height, width] = images.dims();
        let image_size = [width as f32, height as f32];
        let source = FeatureSource { encoder: &self.convolutions, images, image_indices };

        // Look: search with the filter, or else take one glimpse.
        let peak = self.matcher.as_ref().map(|filter| {
            let filter_state = state.filter.get_or_insert_with(|| filter.initialize(source, &gaze));
            filter.search(filter_state, source, &gaze, state.frames == 0)
        });
        let (anchor, appearance, motion) = match &peak {
            Some(peak) => {
                let displacement = state.last_shift.clone() + gaze.shifts_to(&peak.boxes, unit); // [B, 2]
                (peak.boxes.clone(), peak.features.clone(), displacement)
            }
            None => {
                let crops = self.config.sensor().crop(kernels, images, image_indices, &gaze);
                let position = gaze.centres() * 2.0 / points(&[image_size], &images.device()) - 1.0;
                let motion = Tensor::cat(vec![state.last_shift.clone(), position], 1); // [B, 4]
                (gaze.clone(), self.convolutions.forward(crops), motion)
            }
        };
        let what = kernels.linear_relu(&self.patch, appearance); // [B, patch units]
        let r#where = kernels.linear_relu(&self.gaze, motion); // [B, gaze units]
        let upper = self.recurrent_step(Tensor::cat(vec![what.clone(), r#where], 1), state);
        let lower = state.lower.hidden.clone();

        // Regress this frame's box, then choose the next gaze from it.
        let clamp = |boxes: BoxTensor| boxes.clamp(image_size, self.config.span / 8.0);
        let box_delta = kernels.linear(&self.measure, Tensor::cat(vec![what, lower.clone()], 1)) * gaze_scale;
        let boxes = clamp(anchor.apply_deltas(self.damp(box_delta.clone().without_autodiff()), unit));
        let gaze_shift = kernels.linear(&self.location, upper.clone()) * gaze_scale;
        let gaze_delta = shifts_as_deltas(gaze_shift.clone().without_autodiff()) + noise;
        let next_gaze = clamp(boxes.apply_deltas(gaze_delta, unit));
        state.last_shift = boxes.shifts_to(&next_gaze, unit);
        state.frames += 1;

        // Training clips are too short for the filter to change, so they spare the work.
        if let Some((filter, peak)) = self.matcher.as_ref().zip(peak.as_ref())
            && state.frames.is_multiple_of(UPDATE_INTERVAL)
            && mode == Mode::Eval
        {
            let weight = (peak.confidence.clone() / CONFIDENT).clamp_max(1.0).square();
            let frames = weight * UPDATE_INTERVAL as f32;
            state.filter = state.filter.take().map(|old| filter.update(old, source, &boxes, frames));
        }
        TrackerOutput {
            gaze,
            anchor,
            box_delta,
            boxes,
            gaze_shift,
            next_gaze,
            baseline: kernels.linear(&self.baseline, upper.detach()),
            class_logits: self.action.as_ref().map(|head| kernels.linear(head, lower)),
            confidence: peak.as_ref().map(|peak| peak.confidence.clone()),
            response_logits: peak.map(|peak| peak.logits),
        }
    }

    /// Runs both layers, and returns the upper one's state after each object: `[B, hidden]`.
    fn recurrent_step(&self, glimpse: Tensor<2>, state: &mut TrackerState) -> Tensor<2> {
        let RamConfig { core, kernels, .. } = self.config.agent;
        let [episodes, _] = state.upper.cell.dims();
        let step = |layer, input, before: &RnnState| {
            // A video tracker learns on a few frames and plays thousands, so its cells must not fill up.
            let cell = if self.matcher.is_some() { before.cell.clone() * 0.5 } else { before.cell.clone() };
            core.forward(kernels, layer, input, RnnState { hidden: before.hidden.clone(), cell })
        };
        state.lower = step(&self.lower, glimpse, &state.lower);
        let mut upper = Vec::new();
        for object in state.lower.hidden.clone().split(episodes, 0) {
            state.upper = step(&self.upper, object, &state.upper);
            upper.push(state.upper.hidden.clone());
        }
        Tensor::cat(upper, 0)
    }

    fn damp(&self, box_delta: Tensor<2>) -> Tensor<2> {
        let damping = Tensor::from_data(self.config.damping(), &box_delta.device());
        box_delta.matmul(damping)
    }

    /// The loss of the box regression against `targets`, and of the filter's response: `[B, 1]`.
    pub fn localization_loss(&self, output: &TrackerOutput, targets: &BoxTensor) -> Tensor<2> {
        let mask = BoxTensor::new(&[self.config.delta_mask()], &targets.0.device()).0;
        let target_delta = output.anchor.deltas_to(targets, self.config.unit());
        let errors = (output.box_delta.clone() - target_delta) * mask;
        // The Charbonnier loss is nearly the absolute error, which a lost object cannot blow up.
        let box_loss = (errors.square() + 1e-4).sqrt().sum_dim(1);
        match self.matcher.as_ref().zip(output.response_logits.clone()) {
            Some((filter, logits)) => box_loss * 2.0 + filter.response_loss(logits, &output.gaze, targets),
            None => box_loss,
        }
    }
}
