//! A network that sees its whole input at once: the baselines of the attention papers, and Q-networks.

use burn::nn::Linear;
use burn::prelude::*;
use rand::Rng;

use super::classifier::{ClassifierNet, ClassifierOutput, GlimpsePlan};
use crate::encoder::{ConvEncoder, ConvSpec};
use crate::nn::init::{RELU_GAIN, linear, weight_count};
use crate::ops;

/// The sizes of a [`FeedForward`] network.
#[derive(Clone, Debug, PartialEq)]
pub struct FeedForwardConfig {
    /// `[C, H, W]` of an input.
    pub shape: [usize; 3],
    /// The convolutions, which come first.
    pub convolutions: Vec<ConvSpec>,
    /// The widths of the ReLU layers that follow.
    pub hidden: Vec<usize>,
    /// The width of the last layer, which is linear.
    pub outputs: usize,
}

impl FeedForwardConfig {
    /// The convolutions of DQN (Mnih et al. 2015), for 84×84 frames.
    pub const ATARI: [ConvSpec; 3] = [[32, 8, 4], [64, 4, 2], [64, 3, 1]];

    /// A network of these sizes.
    pub fn new(shape: [usize; 3], convolutions: &[ConvSpec], hidden: &[usize], outputs: usize) -> Self {
        Self { shape, convolutions: convolutions.to_vec(), hidden: hidden.to_vec(), outputs }
    }

    /// Draws the weights from `rng`.
    ///
    /// # Panics
    /// If the convolutions do not [fit](crate::encoder::conv_shapes) the shape.
    pub fn init(&self, rng: &mut impl Rng, device: &Device) -> FeedForward {
        self.init_with_gain(1.0, rng, device)
    }

    /// `gain` scales the weights of the last layer.
    pub(super) fn init_with_gain(&self, gain: f32, rng: &mut impl Rng, device: &Device) -> FeedForward {
        self.init_with_gains(|_, _| RELU_GAIN, gain, rng, device)
    }

    /// `hidden_gain` gives that of a hidden layer, from its inputs and its width.
    pub(super) fn init_with_gains(
        &self,
        hidden_gain: fn(usize, usize) -> f32,
        gain: f32,
        rng: &mut impl Rng,
        device: &Device,
    ) -> FeedForward {
        let convolutions = ConvEncoder::new(self.shape, &self.convolutions, rng, device);
        let mut inputs = convolutions.outputs;
        let mut hidden = Vec::new();
        for &width in &self.hidden {
            hidden.push(linear(inputs, width, hidden_gain(inputs, width), rng, device));
            inputs = width;
        }
        let output = linear(inputs, self.outputs, gain, rng, device);
        FeedForward { convolutions, hidden, output }
    }
}

/// Convolutions, then fully connected layers.
#[derive(Module, Debug)]
pub struct FeedForward {
    convolutions: ConvEncoder,
    hidden: Vec<Linear>,
    output: Linear,
}

impl FeedForward {
    /// `[B, C, H, W]` to `[B, outputs]`.
    pub fn forward(&self, images: Tensor<4>) -> Tensor<2> {
        self.forward_flat(self.convolutions.forward(images))
    }

    /// The fully connected layers alone.
    pub(super) fn forward_flat(&self, features: Tensor<2>) -> Tensor<2> {
        self.head(self.hidden_layers(features))
    }

    /// What the last layer reads.
    pub(super) fn features(&self, images: Tensor<4>) -> Tensor<2> {
        self.hidden_layers(self.convolutions.forward(images))
    }

    /// The last layer.
    pub(super) fn head(&self, features: Tensor<2>) -> Tensor<2> {
        ops::linear(&self.output, features)
    }

    /// The width of [`features`](Self::features).
    pub(super) fn feature_size(&self) -> usize {
        self.output.weight.dims()[0]
    }

    fn hidden_layers(&self, features: Tensor<2>) -> Tensor<2> {
        self.hidden.iter().fold(features, |features, layer| ops::linear_relu(layer, features))
    }

    /// The multiply-adds for one input.
    pub fn multiply_adds(&self) -> usize {
        self.convolutions.multiply_adds + weight_count(self.hidden.iter().chain([&self.output]))
    }
}

/// A [`FeedForward`] classifier. Its outputs are the logits of all steps, one step after another.
#[derive(Module, Debug)]
pub struct FullImageNet {
    network: FeedForward,
    symbols: usize,
}

impl FullImageNet {
    /// Cuts the outputs of `network` into steps of `symbols` logits.
    pub fn new(network: FeedForward, symbols: usize) -> Self {
        Self { network, symbols }
    }
}

impl ClassifierNet for FullImageNet {
    fn classify(&self, images: Tensor<4>, plan: &GlimpsePlan) -> ClassifierOutput {
        let [batch, steps, _] = plan.locations.values().dims();
        let logits = self.network.forward(images).narrow(1, 0, steps * self.symbols);
        ClassifierOutput::new(logits.reshape([batch, steps, self.symbols]), None)
    }

    fn multiply_adds(&self, _: usize) -> usize {
        self.network.multiply_adds()
    }
}
