//! The sizes of the network for photographs.

use super::evidence::EvidencePooling;

/// The sizes of a [`PhotoNet`](super::PhotoNet).
#[derive(Clone, Debug, PartialEq)]
pub struct PhotoNetConfig {
    /// The number of classes.
    pub classes: usize,
    /// The side to which the whole image is squeezed, in pixels.
    pub glance: usize,
    /// The side to which a glimpse is resized.
    pub patch: usize,
    /// How many sizes of glimpse it chooses from.
    pub sizes: usize,
    /// The stride of the glance's map whose cells are the gazes: 2, 4, 8, 16 or 32.
    pub gaze_stride: usize,
    /// The width of the layer that scores a gaze.
    pub gaze_units: usize,
    /// The weight of that layer's output. The larger it is, the faster the gaze learns.
    pub gaze_scale: f32,
    /// The weight of a cell's rarity in its score.
    pub saliency_weight: f32,
    /// The widths of the ReLU layers between a glimpse's features and its evidence.
    pub hidden: Vec<usize>,
    /// How the glimpses add up.
    pub pooling: EvidencePooling,
}

impl Default for PhotoNetConfig {
    fn default() -> Self {
        Self {
            classes: 2,
            glance: 160,
            patch: 96,
            sizes: 1,
            gaze_stride: 8,
            gaze_units: 32,
            gaze_scale: 1.0,
            saliency_weight: 4.0,
            hidden: Vec::new(),
            pooling: EvidencePooling::Max,
        }
    }
}

impl PhotoNetConfig {
    /// The gazes along each side of the glance. Number `i` is centred on its pixel `i × gaze_stride`.
    pub fn grid(&self) -> usize {
        self.glance.div_ceil(self.gaze_stride)
    }

    /// The index of that map among the encoder's.
    pub(super) fn gaze_stage(&self) -> usize {
        self.gaze_stride.ilog2() as usize - 1
    }
}
