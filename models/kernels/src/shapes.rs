//! The sizes that kernels are told. They know no module.

use serde::{Deserialize, Serialize};

/// How a large square of a retina shrinks to the size of the smallest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pooling {
    /// The brightest pixel of each block, which keeps a small object visible far out.
    Max,
    /// The mean of each block.
    Mean,
}

/// Crops squares that double in size around a gaze, and pools each to `patch × patch`.
/// This is the glimpse sensor of Mnih et al. 2014.
///
/// A gaze `l` in `[-1, 1]` is centred on the pixel `c = ⌊size (l + 1) / 2 + ½⌋`. A square of side
/// `s` starts at `c − ⌊s / 2⌋`. Everything outside the image is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Retina {
    /// The side of the smallest square.
    pub patch: usize,
    /// The number of squares.
    pub scales: usize,
    /// How the larger squares shrink.
    pub pooling: Pooling,
}

impl Retina {
    /// The number of values that the retina gives for images with `channels` channels.
    pub fn outputs(&self, channels: usize) -> usize {
        self.scales * channels * self.patch * self.patch
    }
}

/// The widths of a RAM's layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RamShape {
    /// What it sees through.
    pub retina: Retina,
    /// Whether the core is an LSTM, or else a plain RNN.
    pub lstm: bool,
    /// The retina's outputs.
    pub patches: usize,
    /// The outputs of the patch layer.
    pub patch_units: usize,
    /// The outputs of the patch layer and the gaze layer together.
    pub concat: usize,
    /// The outputs of the glimpse network.
    pub glimpse: usize,
    /// The width of the hidden state.
    pub hidden: usize,
    /// The core's pre-activations.
    pub gates: usize,
}

/// The square windows of a convolution.
#[derive(Clone, Copy, Debug)]
pub struct WindowShape {
    /// The side of a window.
    pub kernel: usize,
    /// The cells from one window to the next.
    pub stride: usize,
    /// The cells from one value of a window to the next.
    pub dilation: usize,
    /// The zeros on each side of the map.
    pub margin: usize,
}

impl WindowShape {
    /// Whether a weight of `[cells, outputs]` gives each of several `inputs` a filter of its own.
    pub(crate) fn is_depthwise(self, weight: [usize; 2], inputs: usize) -> bool {
        inputs > 1 && weight == [self.kernel * self.kernel, inputs]
    }

    #[cfg(feature = "wgpu")]
    pub(crate) const POINTWISE: Self = Self::sliding(1, 1);

    /// Windows without padding or dilation.
    pub const fn sliding(kernel: usize, stride: usize) -> Self {
        Self { kernel, stride, dilation: 1, margin: 0 }
    }

    /// The windows along a `side` of the map.
    pub(crate) fn positions(self, side: usize) -> usize {
        (side + 2 * self.margin - self.dilation * (self.kernel - 1) - 1) / self.stride + 1
    }
}

/// The sides of a square feature map and of its filter. Both hold their channels last.
#[derive(Clone, Copy, Debug)]
pub struct XcorrShape {
    /// The side of the map.
    pub side: usize,
    /// The side of the filter.
    pub filter: usize,
    /// The channels of both.
    pub channels: usize,
}

impl XcorrShape {
    /// The positions of the filter along one side.
    pub fn positions(self) -> usize {
        self.side - self.filter + 1
    }
}

/// The sizes of a square convolution that is padded with `kernel / 2` zeros on each side.
#[derive(Clone, Copy, Debug)]
pub struct ConvShape {
    /// The channels that it reads.
    pub inputs: usize,
    /// The channels that it writes.
    pub outputs: usize,
    /// The side of a window.
    pub kernel: usize,
    /// The cells from one window to the next.
    pub stride: usize,
    /// Whether each output channel reads only its own input channel.
    pub is_depthwise: bool,
}

impl ConvShape {
    /// The windows that it reads.
    pub fn windows(self) -> WindowShape {
        WindowShape { margin: self.kernel / 2, ..WindowShape::sliding(self.kernel, self.stride) }
    }

    /// Whether each pixel of the output reads just that pixel of the input.
    pub(crate) fn is_pointwise(self) -> bool {
        self.kernel == 1 && self.stride == 1
    }

    /// The values that one output value reads.
    pub fn fan_in(self) -> usize {
        self.kernel * self.kernel * if self.is_depthwise { 1 } else { self.inputs }
    }
}

/// A [`Retina`] laid over a rotated box, so that the box always spans the same cells of its smallest square.
/// It samples an affine grid, as a spatial transformer does (Jaderberg et al. 2015).
///
/// A cell pools bilinear samples, one in the smallest square and four times as many in each next one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AffineSensor {
    /// The squares.
    pub retina: Retina,
    /// The cells that a side of the box spans.
    pub span: f32,
    /// Whether the image is padded with its border. Otherwise it is padded with 0.
    pub border_padding: bool,
}
