//! The settings and the geometry of a correlation filter.

use crate::encoder::ConvSpec;

/// The settings of a [`TrackerNet`](crate::networks::TrackerNet)'s correlation filter.
#[derive(Clone, Debug, PartialEq)]
pub struct CorrelationFilterConfig {
    /// The features in each cell of a map.
    pub channels: usize,
    /// For each template, the fraction that a frame replaces. At 0 it keeps the first frame.
    pub rates: Vec<f32>,
    /// The standard deviation of the window that weights the response around the gaze, in boxes.
    pub reach: f32,
}

impl CorrelationFilterConfig {
    /// A filter of the first frame alone.
    pub fn new(channels: usize) -> Self {
        Self { channels, rates: vec![0.0], reach: 1.0 }
    }
}

/// How the cells of a feature map lie on the retina.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FilterGeometry {
    /// The retina's cells from one cell of the map to the next.
    pub stride: usize,
    /// The side of the close glimpse. A patch must exceed it by a multiple of twice the stride.
    pub close: usize,
    /// The side of the filter, in cells of the map.
    pub(super) filter: usize,
}

impl FilterGeometry {
    /// For these convolutions, and a box that spans so many of the retina's cells.
    pub fn new(convolutions: &[ConvSpec], span: f32) -> Self {
        let mut receptive_field = 1;
        let mut stride = 1;
        for &[_, kernel, layer_stride] in convolutions {
            receptive_field += (kernel - 1) * stride;
            stride *= layer_stride;
        }
        let filter = ((span / stride as f32).round() as usize).max(1);
        // A cell more on each side leaves room for central differences.
        Self { stride, close: receptive_field + (filter + 1) * stride, filter }
    }
}
