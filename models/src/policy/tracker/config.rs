//! The sizes, the decisions and the first weights of a follower.

use burn::prelude::*;
use rand::Rng;

use super::TrackerNet;
use crate::encoder::{ConvEncoder, ConvSpec};
use crate::nn::init::{RELU_GAIN, linear};
use crate::policy::filter::{CorrelationFilter, CorrelationFilterConfig, FilterGeometry};
use crate::policy::ram::{HEAD_GAIN, RamConfig};
use crate::sensor::{AffineSensor, BOX_DIM};

/// A move counts in half a box, or for a tiny box in this many of the retina's cells.
const LEAST_UNIT: f32 = 3.0;

/// The sizes and the decisions of a [`TrackerNet`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TrackerNetConfig {
    /// The retina, the widths, and the classes as `actions`. `glimpse_units` and `relative` have no use.
    pub agent: RamConfig,
    /// The retina's cells that a side of the box spans.
    pub span: f32,
    /// The glimpse network's convolutions. They take the retina's squares as channels.
    pub convolutions: Vec<ConvSpec>,
    /// If it zooms: the shares of a measured change in size, and in aspect, that its box takes on.
    pub zoom: Option<[f32; 2]>,
    /// Whether it turns its view.
    pub turn: bool,
    /// With this it follows whatever its first gaze is on. Otherwise it follows the kind that it has learnt.
    pub matcher: Option<CorrelationFilterConfig>,
}

impl TrackerNetConfig {
    /// A follower without convolutions, which decides only where to look.
    pub fn new(agent: RamConfig, span: f32) -> Self {
        Self { agent, span, convolutions: Vec::new(), zoom: None, turn: false, matcher: None }
    }

    /// What it sees through.
    pub fn lens(&self) -> AffineSensor {
        AffineSensor { extend: self.matcher.is_some(), ..AffineSensor::new(self.agent.retina, self.span) }
    }

    /// The share of a box's side in which shifts count.
    pub fn unit(&self) -> f32 {
        (LEAST_UNIT / self.span).max(0.5)
    }

    /// 1 for each number of a move that it decides, else 0.
    pub fn decisions(&self) -> [f32; BOX_DIM] {
        [true, true, self.zoom.is_some(), self.zoom.is_some(), self.turn].map(f32::from)
    }

    /// Draws the weights from `rng`.
    ///
    /// # Panics
    /// If the convolutions do not [fit](crate::encoder::shapes) the retina, or a matcher's [`FilterGeometry`] does not.
    pub fn init(&self, rng: &mut impl Rng, device: &Device) -> TrackerNet {
        let RamConfig { retina, channels, patch_units, gaze_units, hidden_units: hidden, kernels, .. } =
            self.agent;
        let squares = [retina.scales * channels, retina.patch, retina.patch];
        let convolutions = ConvEncoder::new(squares, &self.convolutions, kernels, rng, device);
        let matcher = self.matcher.as_ref().map(|config| {
            let plan = (self.lens(), FilterGeometry::new(&self.convolutions, self.span), kernels);
            CorrelationFilter::new(
                config,
                plan,
                self.convolutions.last().map_or(squares[0], |last| last[0]),
                rng,
                device,
            )
        });
        let (seen, bearings) =
            matcher.as_ref().map_or((convolutions.outputs, 4), |matcher| (matcher.clues(), 2));
        let mut layer = |inputs, outputs, gain| linear(inputs, outputs, gain, rng, device);
        let gates = self.agent.core.gates() * hidden;
        TrackerNet {
            patch: layer(seen, patch_units, RELU_GAIN * self.agent.patch_gain),
            gaze: layer(bearings, gaze_units, RELU_GAIN),
            lower: layer(patch_units + gaze_units + hidden, gates, 1.0),
            upper: layer(2 * hidden, gates, 1.0),
            measure: layer(patch_units + hidden, BOX_DIM, HEAD_GAIN),
            location: layer(hidden, 2, HEAD_GAIN),
            baseline: layer(hidden, 1, HEAD_GAIN),
            action: (self.agent.actions > 0).then(|| layer(hidden, self.agent.actions, HEAD_GAIN)),
            convolutions,
            matcher,
            config: self.clone(),
        }
    }
}
