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

/// `scales` squares that double in size, each pooled to `patch × patch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RetinaShape {
    pub(crate) patch: usize,
    pub(crate) scales: usize,
    pub(crate) pooling: Pooling,
}

impl RetinaShape {
    pub(crate) fn outputs(self, channels: usize) -> usize {
        self.scales * channels * self.patch * self.patch
    }
}

/// The widths of a RAM's layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RamShape {
    pub(crate) retina: RetinaShape,
    /// Whether the core is an LSTM, or else a plain RNN.
    pub(crate) lstm: bool,
    /// The retina's outputs.
    pub(crate) patches: usize,
    pub(crate) patch_units: usize,
    /// The outputs of the patch layer and the gaze layer together.
    pub(crate) concat: usize,
    pub(crate) glimpse: usize,
    pub(crate) hidden: usize,
    /// The core's pre-activations.
    pub(crate) gates: usize,
}

/// The square windows of a convolution.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WindowShape {
    pub(crate) kernel: usize,
    pub(crate) stride: usize,
    pub(crate) dilation: usize,
    /// The zeros on each side of the map.
    pub(crate) margin: usize,
}

impl WindowShape {
    /// Whether a weight of `[cells, outputs]` gives each of several `inputs` a filter of its own.
    pub(crate) fn is_depthwise(self, weight: [usize; 2], inputs: usize) -> bool {
        inputs > 1 && weight == [self.kernel * self.kernel, inputs]
    }

    #[cfg(feature = "wgpu")]
    pub(crate) const POINTWISE: Self = Self::sliding(1, 1);

    pub(crate) const fn sliding(kernel: usize, stride: usize) -> Self {
        Self { kernel, stride, dilation: 1, margin: 0 }
    }

    /// The windows along a `side` of the map.
    pub(crate) fn positions(self, side: usize) -> usize {
        (side + 2 * self.margin - self.dilation * (self.kernel - 1) - 1) / self.stride + 1
    }
}

/// The sides of a square feature map and of its filter. Both hold their channels last.
#[derive(Clone, Copy, Debug)]
pub(crate) struct XcorrShape {
    pub(crate) side: usize,
    pub(crate) filter: usize,
    pub(crate) channels: usize,
}

impl XcorrShape {
    /// The positions of the filter along one side.
    pub(crate) fn positions(self) -> usize {
        self.side - self.filter + 1
    }
}
