//! A convolution with fixed weights, as both its kernel and its reference see it.

use burn::prelude::*;
use burn::tensor::activation::relu;

use super::shapes::WindowShape;

/// What follows a convolution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Activation {
    Identity,
    Relu,
    /// `clamp(x / 6 + ½, 0, 1)`.
    HardSigmoid,
    /// `x` times that (Howard et al. 2019).
    HardSwish,
}

impl Activation {
    pub(crate) fn forward(self, x: Tensor<4>) -> Tensor<4> {
        let hard_sigmoid = |x: Tensor<4>| (x / 6.0 + 0.5).clamp(0.0, 1.0);
        match self {
            Self::Identity => x,
            Self::Relu => relu(x),
            Self::HardSigmoid => hard_sigmoid(x),
            Self::HardSwish => hard_sigmoid(x.clone()) * x,
        }
    }
}

/// The sizes of a square convolution that is padded with `kernel / 2` zeros on each side.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ConvShape {
    pub(crate) inputs: usize,
    pub(crate) outputs: usize,
    pub(crate) kernel: usize,
    pub(crate) stride: usize,
    /// Whether each output channel reads only its own input channel.
    pub(crate) is_depthwise: bool,
}

impl ConvShape {
    pub(crate) fn windows(self) -> WindowShape {
        WindowShape { margin: self.kernel / 2, ..WindowShape::sliding(self.kernel, self.stride) }
    }

    /// Whether each pixel of the output reads just that pixel of the input.
    pub(crate) fn is_pointwise(self) -> bool {
        self.kernel == 1 && self.stride == 1
    }

    /// The values that one output value reads.
    pub(crate) fn fan_in(self) -> usize {
        self.kernel * self.kernel * if self.is_depthwise { 1 } else { self.inputs }
    }
}
