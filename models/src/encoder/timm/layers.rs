//! The layers of an encoder, and one pass through them for any kind of map.

use std::borrow::Cow;

use burn::prelude::*;

use crate::ops::convolution::{Activation, ConvShape};
use crate::ops::cpu::PackedConv;

pub(super) enum Layer {
    Conv(Conv),
    /// 3×3, at a stride of 2.
    MaxPool,
    /// The mean over all pixels.
    Mean,
    /// Scales each channel by what these layers make of the map (Hu et al. 2018).
    SqueezeExcite(Vec<Layer>),
    /// `activation(body + shortcut)`. An empty shortcut is the identity (He et al. 2016).
    Residual {
        body: Vec<Layer>,
        shortcut: Vec<Layer>,
        activation: Activation,
    },
}

pub(super) struct Conv {
    pub(super) shape: ConvShape,
    pub(super) activation: Activation,
    pub(super) weights: ConvWeights,
}

impl Conv {
    /// Its weight and its bias.
    pub(super) fn tensors(&self) -> (Tensor<4>, Tensor<1>) {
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

pub(super) enum ConvWeights {
    /// For our CPU kernels.
    Packed(PackedConv),
    /// For Burn's operations, and for our GPU kernels.
    Tensors { weight: Box<Tensor<4>>, bias: Box<Tensor<1>> },
}

/// What flows through the layers.
pub(super) trait Map: Clone {
    fn conv(&self, conv: &Conv) -> Self;
    fn max_pool(&self) -> Self;
    fn mean(&self) -> Self;
    fn gated(self, gate: &Self) -> Self;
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

pub(super) fn run<M: Map>(layers: &[Layer], input: &M) -> M {
    through(layers, input).into_owned()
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
                let gate = run(layers, &*map);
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
