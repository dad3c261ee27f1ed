//! The layers of an encoder, and one pass through them for any kind of map.

use std::borrow::Cow;

use burn::prelude::*;

use super::cpu::convolution::PackedConv;
use crate::activation::Activation;
use crate::choice::Target;
use crate::shapes::ConvShape;
use crate::transfer::upload;

/// A layer of an encoder.
pub enum Layer {
    /// A convolution, with its activation.
    Conv(Conv),
    /// The maximum of 3×3 cells, at a stride of 2.
    MaxPool,
    /// The mean over all pixels.
    Mean,
    /// Scales each channel by what these layers make of the map (Hu et al. 2018).
    SqueezeExcite(Vec<Layer>),
    /// `activation(body + shortcut)`. An empty shortcut is the identity (He et al. 2016).
    Residual {
        /// It ends in a convolution.
        body: Vec<Layer>,
        /// What brings the input to the shape of the body's output.
        shortcut: Vec<Layer>,
        /// What follows the sum.
        activation: Activation,
    },
}

/// A convolution with given weights.
pub struct Conv {
    /// Its sizes.
    pub shape: ConvShape,
    /// What follows it.
    pub activation: Activation,
    weights: ConvWeights,
}

impl Conv {
    /// `weight` is in PyTorch's order. One that `is_frozen` can only be run by [`Stages`](super::Stages).
    pub fn new(
        shape: ConvShape,
        activation: Activation,
        [weight, bias]: [Vec<f32>; 2],
        is_frozen: bool,
        device: &Device,
    ) -> Self {
        let ConvShape { outputs, kernel, .. } = shape;
        let weights = match Target::of(device) {
            Target::Cpu if is_frozen => ConvWeights::Packed(PackedConv::new(shape, &weight, bias)),
            _ => ConvWeights::Tensors {
                weight: upload(weight, [outputs, shape.fan_in() / (kernel * kernel), kernel, kernel], device)
                    .into(),
                bias: upload(bias, [outputs], device).into(),
            },
        };
        Self { shape, activation, weights }
    }

    /// A copy of one that is not frozen, whose weight has passed through `change`.
    pub fn map_weight(&self, change: impl FnOnce(Tensor<4>) -> Tensor<4>) -> Self {
        let (weight, bias) = self.tensors();
        Self { weights: ConvWeights::Tensors { weight: change(weight).into(), bias: bias.into() }, ..*self }
    }

    /// The weight and the bias of one that is not frozen.
    pub fn tensors(&self) -> (Tensor<4>, Tensor<1>) {
        let ConvWeights::Tensors { weight, bias } = &self.weights else {
            unreachable!("only the CPU's kernels pack their weights")
        };
        (*weight.clone(), *bias.clone())
    }

    pub(super) fn packed(&self) -> &PackedConv {
        let ConvWeights::Packed(conv) = &self.weights else {
            unreachable!("fused kernels load packed weights")
        };
        conv
    }
}

enum ConvWeights {
    /// For our CPU kernels.
    Packed(PackedConv),
    /// For Burn's operations, and for our GPU kernels.
    Tensors { weight: Box<Tensor<4>>, bias: Box<Tensor<1>> },
}

/// What flows through the layers.
pub trait Map: Clone {
    /// [`Layer::Conv`].
    fn conv(&self, conv: &Conv) -> Self;
    /// [`Layer::MaxPool`].
    fn max_pool(&self) -> Self;
    /// [`Layer::Mean`].
    fn mean(&self) -> Self;
    /// Scales each channel by that of `gate`, a map of one pixel.
    fn gated(self, gate: &Self) -> Self;
    /// `activation(self + other)`.
    fn add(self, other: &Self, activation: Activation) -> Self;

    /// Two convolutions in a row, as in an inverted residual's expansion and filter.
    fn conv_pair(&self, first: &Conv, second: &Conv) -> Self {
        self.conv(first).conv(second)
    }

    /// The end of a residual block, whose last `conv` has no activation of its own.
    fn conv_add(&self, conv: &Conv, other: &Self, activation: Activation) -> Self {
        self.conv(conv).add(other, activation)
    }
}

/// The output of each stage.
pub fn encode<'a, M: Map>(stages: impl IntoIterator<Item = &'a Vec<Layer>>, input: &M) -> Vec<M> {
    let mut maps: Vec<M> = Vec::new();
    for stage in stages {
        maps.push(through(stage, maps.last().unwrap_or(input)).into_owned());
    }
    maps
}

fn through<'a, M: Map>(layers: &[Layer], input: &'a M) -> Cow<'a, M> {
    let mut map = Cow::Borrowed(input);
    let mut layers = layers.iter();
    while let Some(layer) = layers.next() {
        map = Cow::Owned(match layer {
            Layer::Conv(conv) => match layers.as_slice() {
                [Layer::Conv(next), ..] if next.shape.is_depthwise => {
                    layers.next();
                    map.conv_pair(conv, next)
                }
                _ => map.conv(conv),
            },
            Layer::MaxPool => map.max_pool(),
            Layer::Mean => map.mean(),
            Layer::SqueezeExcite(layers) => {
                let gate = through(layers, &*map).into_owned();
                map.into_owned().gated(&gate)
            }
            Layer::Residual { body, shortcut, activation } => {
                let [body @ .., Layer::Conv(last)] = &body[..] else {
                    unreachable!("a block ends in a convolution")
                };
                through(body, &*map).conv_add(last, &through(shortcut, &*map), *activation)
            }
        });
    }
    map
}
