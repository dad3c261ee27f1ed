//! The deep recurrent attention model (Ba et al. 2014).

mod config;
mod context;
mod priority_map;

use std::num::NonZeroUsize;

use burn::module::Param;
use burn::nn::Linear;
use burn::prelude::*;
use rand::Rng;

use super::classifier::{ClassifierNet, ClassifierOutput, GlimpsePlan, GlimpseTrace, MapTrace};
use super::ram::RamConfig;
use crate::encoder::ConvEncoder;
use crate::nn::RnnState;
use crate::nn::init::{HEAD_GAIN, RELU_GAIN, linear, weight_count};
use crate::ops;
use crate::ops::{RowTracer, stack};
pub use config::DramConfig;
use context::ContextNet;
use priority_map::PriorityMap;

impl DramConfig {
    /// Draws the weights from `rng`.
    ///
    /// # Panics
    /// If convolutions do not [fit](crate::encoder::conv_shapes) their input.
    pub fn init(&self, rng: &mut impl Rng, device: &Device) -> Dram {
        let RamConfig { retina, channels, glimpse_units, hidden_units: hidden, .. } = self.agent;
        let convolutions = ConvEncoder::new(retina.output_shape(channels), &self.convolutions, rng, device);
        let context = (self.context > 0).then(|| ContextNet::new(self, rng, device));
        let mut layer = |inputs, outputs, gain| linear(inputs, outputs, gain, rng, device);
        let gates = self.agent.core.gates() * hidden;
        Dram {
            patch: layer(convolutions.outputs, glimpse_units, RELU_GAIN * self.agent.patch_gain),
            // With a bias of 1, the product starts by letting the glimpse through.
            gaze: Linear {
                bias: Some(Param::from_tensor(Tensor::ones([glimpse_units], device))),
                ..layer(2, glimpse_units, 0.5)
            },
            lower: layer(glimpse_units + hidden, gates, 1.0),
            upper: layer(2 * hidden, gates, 1.0),
            location: layer(hidden, 2, HEAD_GAIN),
            baseline: layer(hidden, 1, HEAD_GAIN),
            action: layer(hidden, self.agent.actions, HEAD_GAIN),
            convolutions,
            context,
            config: self.agent,
            priority_period: self.priority_period,
        }
    }
}

/// Two recurrent layers over convolutional glimpses.
///
/// The lower layer classifies, and the upper one chooses the gaze. Only the upper one sees the context,
/// so the coarse image can tell the model where to look, and never what is there.
#[derive(Module, Debug)]
pub struct Dram {
    convolutions: ConvEncoder,
    patch: Linear,
    gaze: Linear,
    lower: Linear,
    upper: Linear,
    context: Option<ContextNet>,
    location: Linear,
    baseline: Linear,
    action: Linear,
    #[module(skip)]
    config: RamConfig,
    #[module(skip)]
    priority_period: Option<NonZeroUsize>,
}

impl Dram {
    /// What is at `gaze`, times a vector of where that is: `[B, glimpse units]`.
    fn glimpse(&self, images: &Tensor<4>, gaze: &Tensor<2>) -> Tensor<2> {
        let RamConfig { retina, channels, .. } = self.config;
        let [channels, height, width] = retina.output_shape(channels);
        let patches = retina.glimpse(images, gaze).reshape([images.dims()[0], channels, height, width]);
        let what = ops::linear_relu(&self.patch, self.convolutions.forward(patches));
        let r#where = ops::linear(&self.gaze, gaze.clone());
        let tracer = RowTracer::default();
        tracer.output(tracer.vector(what) * tracer.vector(r#where))
    }

    /// The gaze of step `t`, for which the policy has this `mean`.
    fn next_gaze(&self, mean: Tensor<2>, plan: &GlimpsePlan, t: usize) -> Tensor<2> {
        let tracer = RowTracer::default();
        let means = tracer.scalars(mean.without_autodiff());
        let locations = tracer.scalars(plan.locations.values().flatten(1, 2));
        tracer.matrix(&[0, 1].map(|axis| {
            let location = locations[2 * t + axis];
            if plan.locations.is_policy() { means[axis] + location } else { location }.clamp(-1.0, 1.0)
        }))
    }
}

impl ClassifierNet for Dram {
    fn classify(&self, images: Tensor<4>, plan: &GlimpsePlan) -> ClassifierOutput {
        let RamConfig { core, hidden_units, gaze_scale, relative, retina, .. } = self.config;
        let [batch, steps, _] = plan.locations.values().dims();
        let [_, _, height, width] = images.dims();
        let patch_size = [width, height].map(|side| 2.0 * retina.patch as f32 / side as f32);
        let context = self.context.as_ref();
        let mut lower = RnnState::zeros(batch, hidden_units, &images.device());
        let mut upper = context.and_then(|net| net.state(&images)).unwrap_or_else(|| lower.clone());
        let mut map = context.and_then(|net| net.priority_map(&images, plan.map_noise.clone()));
        let mut gaze = plan.first_gaze.clone();
        let [mut lowers, mut uppers, mut gazes, mut means, mut log_probs, mut entropies] =
            [const { Vec::new() }; 6];
        for t in 0..steps {
            if t > 0 {
                upper = core.step(&self.upper, [lower.hidden.clone()], upper);
            }
            let starts_symbol = self.priority_period.is_some_and(|period| t % period == 0);
            if let Some(map) = map.as_mut().filter(|_| starts_symbol && t > 0) {
                map.inhibit(gaze.clone(), patch_size);
            }
            // With a context, the model chooses its first gaze too.
            if t > 0 || context.is_some() {
                let mean =
                    if let Some(choice) = map.as_ref().filter(|_| starts_symbol).map(PriorityMap::choose) {
                        log_probs.push(choice.log_prob);
                        entropies.push(choice.entropy);
                        choice.gaze
                    } else {
                        let mean = ops::linear_scaled(&self.location, upper.hidden.clone(), gaze_scale);
                        if relative && t > 0 { mean + gaze.clone() } else { mean }
                    };
                if plan.locations.is_policy() || t > 0 {
                    gaze = self.next_gaze(mean.clone(), plan, t);
                }
                means.push(mean);
                uppers.push(upper.hidden.clone().detach());
            }
            lower = core.step(&self.lower, [self.glimpse(&images, &gaze)], lower);
            lowers.push(lower.hidden.clone());
            gazes.push(gaze.clone());
        }
        // These heads steer nothing, so each takes all steps at once.
        let head = |layer: &Linear, states: Vec<Tensor<2>>| {
            let count = states.len() as i32;
            ops::linear(layer, stack(states).flatten(0, 1)).reshape([batch as i32, count, -1])
        };
        ClassifierOutput {
            logits: head(&self.action, lowers),
            trace: (!means.is_empty()).then(|| GlimpseTrace {
                gazes: stack(gazes),
                means: stack(means),
                baselines: head(&self.baseline, uppers),
            }),
            map_trace: map.map(|_| MapTrace { log_probs: stack(log_probs), entropies: stack(entropies) }),
        }
    }

    fn map_cells(&self) -> Option<usize> {
        self.context.as_ref()?.map_cells()
    }

    fn multiply_adds(&self, steps: usize) -> usize {
        let layers = [&self.patch, &self.gaze, &self.lower, &self.upper, &self.location, &self.action];
        let per_step = self.convolutions.multiply_adds + weight_count(layers);
        steps * per_step + self.context.as_ref().map_or(0, ContextNet::multiply_adds)
    }
}
