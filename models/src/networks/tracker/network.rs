//! The tracker network's step from one frame to the next.

use burn::nn::Linear;
use burn::prelude::*;
use rand::Rng;

use super::config::TrackerNetConfig;
use super::output::TrackerOutput;
use crate::encoder::{ConvEncoder, conv_multiply_adds};
use crate::networks::filter::{CorrelationFilter, FeatureSource, FilterGeometry, FilterState};
use crate::networks::ram::RamConfig;
use crate::nn::init::{HEAD_GAIN, RELU_GAIN, linear, weight_count};
use crate::nn::{Mode, RnnState};
use crate::ops;
use crate::ops::RowTracer;
use crate::sensor::{BOX_DIM, BoxTensor};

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
    /// [`FilterGeometry`] does not.
    pub fn init(&self, rng: &mut impl Rng, device: &Device) -> TrackerNet {
        let RamConfig { retina, channels, patch_units, gaze_units, hidden_units: hidden, .. } = self.agent;
        let convolutions = ConvEncoder::new(retina.output_shape(channels), &self.convolutions, rng, device);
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

    /// The multiply-adds of its layers for one object in one frame, without a correlation filter's own.
    pub fn multiply_adds_per_step(&self) -> usize {
        let TrackerNetConfig { agent, convolutions, span, .. } = &self.config;
        let close = FilterGeometry::new(convolutions, *span).close;
        let close_glimpse =
            self.matcher.as_ref().and(conv_multiply_adds([agent.channels, close, close], convolutions));
        let layers = [&self.patch, &self.gaze, &self.lower, &self.upper, &self.measure, &self.location];
        self.convolutions.multiply_adds
            + close_glimpse.unwrap_or(0)
            + weight_count(layers.into_iter().chain(&self.action))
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
        let RamConfig { gaze_scale, .. } = self.config.agent;
        let unit = self.config.unit();
        let [_, _, height, width] = images.dims();
        let image_size = [width as f32, height as f32];
        let source = FeatureSource { encoder: &self.convolutions, images, image_indices };

        // Look: search with the filter, or else take one glimpse.
        let peak = self.matcher.as_ref().map(|filter| {
            let filter_state = state.filter.get_or_insert_with(|| filter.initialize(source, &gaze));
            filter.search(filter_state, source, &gaze, state.frames == 0)
        });
        let tracer = RowTracer::default();
        let [shift_x, shift_y] = tracer.vectors(state.last_shift.clone());
        let (anchor, appearance, motion) = match &peak {
            Some(peak) => {
                let [x, y] = gaze.trace(&tracer).shifts_to(peak.boxes.trace(&tracer), unit);
                (peak.boxes.clone(), peak.features.clone(), tracer.matrix(&[shift_x + x, shift_y + y]))
            }
            None => {
                let crops = self.config.sensor().forward(images, image_indices, gaze.0.clone());
                let centre = gaze.trace(&tracer).0;
                let [x, y] = [0, 1].map(|axis| centre[axis] * 2.0 / image_size[axis] - 1.0);
                (gaze.clone(), self.convolutions.forward(crops), tracer.matrix(&[shift_x, shift_y, x, y]))
            }
        };
        let what = ops::linear_relu(&self.patch, appearance); // [B, patch units]
        let r#where = ops::linear_relu(&self.gaze, motion); // [B, gaze units]
        let upper = self.recurrent_step(vec![what.clone(), r#where], state);
        let lower = state.lower.hidden.clone();

        // Regress this frame's box, then choose the next gaze from it.
        let box_delta = ops::linear_scaled(&self.measure, ops::cat(vec![what, lower.clone()], 1), gaze_scale);
        let gaze_shift = ops::linear_scaled(&self.location, upper.clone(), gaze_scale);
        let (boxes, next_gaze);
        (boxes, next_gaze, state.last_shift) =
            self.move_on(&anchor, [&box_delta, &gaze_shift, &noise], image_size);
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
            baseline: ops::linear(&self.baseline, upper.detach()),
            class_logits: self.action.as_ref().map(|head| ops::linear(head, lower)),
            confidence: peak.as_ref().map(|peak| peak.confidence.clone()),
            response_logits: peak.map(|peak| peak.logits),
        }
    }

    /// Runs both layers, and returns the upper one's state after each object: `[B, hidden]`.
    fn recurrent_step(&self, glimpse: Vec<Tensor<2>>, state: &mut TrackerState) -> Tensor<2> {
        let RamConfig { core, .. } = self.config.agent;
        let [episodes, _] = state.upper.cell.dims();
        let step = |layer, inputs, before: &RnnState| {
            // A video tracker learns on a few frames and plays thousands, so its cells must not fill up.
            let cell = if self.matcher.is_some() { before.cell.clone() * 0.5 } else { before.cell.clone() };
            core.step(layer, inputs, RnnState { hidden: before.hidden.clone(), cell })
        };
        state.lower = step(&self.lower, glimpse, &state.lower);
        let lower = state.lower.hidden.clone();
        let objects = if lower.dims()[0] == episodes { vec![lower] } else { lower.split(episodes, 0) };
        let mut upper = Vec::new();
        for object in objects {
            state.upper = step(&self.upper, vec![object], &state.upper);
            upper.push(state.upper.hidden.clone());
        }
        ops::cat(upper, 0)
    }

    /// The boxes, the next gazes, and the shifts from the former to the latter.
    fn move_on(
        &self,
        anchor: &BoxTensor,
        [box_delta, gaze_shift, noise]: [&Tensor<2>; 3],
        image_size: [f32; 2],
    ) -> (BoxTensor, BoxTensor, Tensor<2>) {
        let unit = self.config.unit();
        let min_side = self.config.span / 8.0;
        let tracer = RowTracer::default();
        let box_delta = self.config.damp(tracer.vectors(box_delta.clone().without_autodiff()));
        let bbox = anchor.trace(&tracer).apply_deltas(box_delta, unit).clamp(image_size, min_side);
        let mut gaze_delta = tracer.vectors(noise.clone().without_autodiff());
        for (delta, shift) in gaze_delta.iter_mut().zip(tracer.scalars(gaze_shift.clone().without_autodiff()))
        {
            *delta = shift + *delta;
        }
        let next_gaze = bbox.apply_deltas(gaze_delta, unit).clamp(image_size, min_side);
        let [boxes, next_gazes, shifts] =
            tracer.outputs([&bbox.0, &next_gaze.0, &bbox.shifts_to(next_gaze, unit)]);
        (BoxTensor(boxes), BoxTensor(next_gazes), shifts)
    }

    /// The loss of the box regression against `targets`, and of the filter's response: `[B, 1]`.
    pub fn localization_loss(&self, output: &TrackerOutput, targets: &BoxTensor) -> Tensor<2> {
        let tracer = RowTracer::default();
        let target = targets.trace(&tracer);
        let target_delta = output.anchor.trace(&tracer).deltas_to(target, self.config.unit());
        let box_delta: [_; BOX_DIM] = tracer.vectors(output.box_delta.clone());
        let mask = self.config.delta_mask();
        // The Charbonnier loss is nearly the absolute error, which a lost object cannot blow up.
        let charbonnier =
            |at: usize| (((box_delta[at] - target_delta[at]) * mask[at]).square() + 1e-4).sqrt();
        let box_loss = (1..BOX_DIM).fold(charbonnier(0), |sum, at| sum + charbonnier(at));
        tracer.output(match self.matcher.as_ref().zip(output.response_logits.clone()) {
            Some((filter, logits)) => {
                box_loss * 2.0 + filter.response_loss(&tracer, logits, output.gaze.trace(&tracer), target)
            }
            None => box_loss,
        })
    }
}
