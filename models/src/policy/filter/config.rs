//! The settings and the geometry of a matcher.

use crate::encoder::ConvSpec;

/// The settings of a [`TrackerNet`](crate::policy::tracker::TrackerNet)'s memory of its object.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CorrelationFilterConfig {
    /// The features in each cell of a map.
    pub channels: usize,
    /// For each remembered map, the share that a frame replaces. At 0 it keeps the first frame.
    pub rates: Vec<f32>,
    /// The spread of its trust in a match around the gaze, in boxes.
    pub reach: f32,
}

impl CorrelationFilterConfig {
    /// A memory of the first frame alone.
    pub fn new(channels: usize) -> Self {
        Self { channels, rates: vec![0.0], reach: 1.0 }
    }
}

/// How the cells of a map lie on the retina.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FilterGeometry {
    /// The retina's cells from one cell of the map to the next.
    pub stride: usize,
    /// The side of the close glimpse. A patch must exceed it by a multiple of twice the stride.
    pub close: usize,
    pub(super) filter: usize,
}

impl FilterGeometry {
    /// For these convolutions, and a box that spans so many of the retina's cells.
    pub fn new(convolutions: &[ConvSpec], span: f32) -> Self {
        let grow = |(field, stride): (usize, usize), &[_, side, step]: &ConvSpec| {
            (field + (side - 1) * stride, stride * step)
        };
        let (field, stride) = convolutions.iter().fold((1, 1), grow);
        let filter = ((span / stride as f32).round() as usize).max(1);
        Self { stride, close: field + (filter + 1) * stride, filter }
    }
}
