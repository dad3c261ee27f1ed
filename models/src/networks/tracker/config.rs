//! The sizes of a tracker network, and what it estimates.

use crate::encoder::ConvSpec;
use crate::networks::filter::CorrelationFilterConfig;
use crate::networks::ram::RamConfig;
use crate::ops::Value;
use crate::sensor::{AffineSensor, BOX_DIM};

/// A shift counts in half a box, or for a tiny box in this many of the retina's cells.
const MIN_UNIT_CELLS: f32 = 3.0;

/// The sizes of a [`TrackerNet`](crate::networks::TrackerNet), and what it estimates.
#[derive(Clone, Debug, PartialEq)]
pub struct TrackerNetConfig {
    /// The retina, the widths, and the classes as `actions`. `glimpse_units` and `relative` have no use.
    pub agent: RamConfig,
    /// The retina's cells that a side of the box spans.
    pub span: f32,
    /// The glimpse network's convolutions. They take the retina's scales as channels.
    pub convolutions: Vec<ConvSpec>,
    /// If it zooms: the fractions of a predicted change in size, and in aspect, that its box takes on.
    pub zoom: Option<[f32; 2]>,
    /// Whether it rotates its box.
    pub turn: bool,
    /// With a correlation filter it follows whatever its first gaze is on. Without, the kind that it has learnt.
    pub matcher: Option<CorrelationFilterConfig>,
}

impl TrackerNetConfig {
    /// A network without convolutions, which decides only where to look.
    pub fn new(agent: RamConfig, span: f32) -> Self {
        Self { agent, span, convolutions: Vec::new(), zoom: None, turn: false, matcher: None }
    }

    /// What it sees through.
    pub fn sensor(&self) -> AffineSensor {
        AffineSensor { retina: self.agent.retina, span: self.span, border_padding: self.matcher.is_some() }
    }

    /// The fraction of a box's side in which shifts count.
    pub fn unit(&self) -> f32 {
        (MIN_UNIT_CELLS / self.span).max(0.5)
    }

    /// 1 for each number of a box delta that it estimates, else 0.
    pub fn delta_mask(&self) -> [f32; BOX_DIM] {
        [true, true, self.zoom.is_some(), self.zoom.is_some(), self.turn].map(f32::from)
    }

    /// The part of a predicted delta that the box takes on.
    pub(super) fn damp<'a>(
        &self,
        [along, across, width, height, angle]: [Value<'a>; BOX_DIM],
    ) -> [Value<'a>; BOX_DIM] {
        let [size_rate, aspect_rate] = self.zoom.unwrap_or_default();
        let size = (width + height) * (size_rate / 2.0);
        let aspect = (width - height) * (aspect_rate / 2.0);
        [along, across, size + aspect, size - aspect, angle * f32::from(self.turn)]
    }
}
