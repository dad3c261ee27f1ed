//! A network that sees its whole input at once: the baselines of the attention papers, and Q-networks.

use burn::nn::Linear;
use burn::prelude::*;
use rand::Rng;

use crate::encoder::{ConvEncoder, ConvSpec};
use crate::nn::init::{RELU_GAIN, linear};
use crate::ops::Kernels;

/// The sizes of a [`FeedForward`] network.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FeedForwardConfig {
    /// `[channels, height, width]` of an input.
    pub shape: [usize; 3],
    /// The convolutions, which come first.
    pub convolutions: Vec<ConvSpec>,
    /// The widths of the ReLU layers that follow.
    pub hidden: Vec<usize>,
    /// The width of the last layer, which is linear.
    pub outputs: usize,
    /// Which code computes the network.
    pub kernels: Kernels,
}

impl FeedForwardConfig {
    /// The convolutions of DQN (Mnih et al. 2015), for 84×84 frames.
    pub const ATARI: [ConvSpec; 3] = [[32, 8, 4], [64, 4, 2], [64, 3, 1]];

    /// A network on our own kernels.
    pub fn new(shape: [usize; 3], convolutions: &[ConvSpec], hidden: &[usize], outputs: usize) -> Self {
        let (convolutions, hidden) = (convolutions.to_vec(), hidden.to_vec());
        Self { shape, convolutions, hidden, outputs, kernels: Kernels::Fused }
    }

    /// Draws the weights from `rng`.
    ///
    /// # Panics
    /// If the convolutions do not [fit](crate::encoder::shapes) the shape.
    pub fn init(&self, rng: &mut impl Rng, device: &Device) -> FeedForward {
        let convolutions = ConvEncoder::new(self.shape, &self.convolutions, self.kernels, rng, device);
        let mut inputs = convolutions.outputs;
        let mut layer =
            |outputs, gain| linear(std::mem::replace(&mut inputs, outputs), outputs, gain, rng, device);
        FeedForward {
            hidden: self.hidden.iter().map(|&width| layer(width, RELU_GAIN)).collect(),
            output: layer(self.outputs, 1.0),
            convolutions,
            kernels: self.kernels,
        }
    }
}

/// Convolutions, then fully connected layers.
#[derive(Module, Debug)]
pub struct FeedForward {
    convolutions: ConvEncoder,
    hidden: Vec<Linear>,
    output: Linear,
    #[module(skip)]
    kernels: Kernels,
}

impl FeedForward {
    /// `[batch, channels, height, width]` to `[batch, outputs]`.
    pub fn forward(&self, images: Tensor<4>) -> Tensor<2> {
        let features = self.convolutions.forward(images);
        let features = self.hidden.iter().fold(features, |input, layer| self.kernels.rectified(layer, input));
        self.kernels.linear(&self.output, features)
    }

    /// The multiply-adds for one input.
    pub fn multiply_adds(&self) -> usize {
        self.convolutions.multiply_adds
            + crate::nn::init::weight_count(self.hidden.iter().chain([&self.output]))
    }
}
