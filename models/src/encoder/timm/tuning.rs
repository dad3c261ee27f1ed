//! Fine-tuning, by a learnt change to each weight of the last stages.
//!
//! The pretrained weights stay apart. So a run saves none of them, and weight decay pulls towards them (Li et al. 2018).

use burn::module::Param;
use burn::prelude::*;

use crate::ops::frozen::Layer;

pub(super) fn zero_deltas(stages: &[Vec<Layer>], device: &Device) -> Vec<Param<Tensor<4>>> {
    let mut deltas = Vec::new();
    for stage in stages {
        map_weights(stage, &mut |weight| {
            deltas.push(Param::from_tensor(Tensor::zeros(weight.dims(), device)));
            weight
        });
    }
    deltas
}

/// A delta counts in units of its filter's size, since folded batch norms make those sizes far apart.
pub(super) fn with_deltas(stages: &[Vec<Layer>], deltas: &[Param<Tensor<4>>]) -> Vec<Vec<Layer>> {
    let mut deltas = deltas.iter();
    let mut moved = |weight: Tensor<4>| {
        let Some(delta) = deltas.next().map(Param::val) else { return weight };
        let root_mean_square = weight.clone().square().mean_dims(&[1, 2, 3]).sqrt();
        weight + root_mean_square * delta
    };
    stages.iter().map(|stage| map_weights(stage, &mut moved)).collect()
}

fn map_weights(layers: &[Layer], change: &mut dyn FnMut(Tensor<4>) -> Tensor<4>) -> Vec<Layer> {
    let map = |layer: &Layer| match layer {
        Layer::Conv(conv) => Layer::Conv(conv.map_weight(&mut *change)),
        Layer::MaxPool => Layer::MaxPool,
        Layer::Mean => Layer::Mean,
        Layer::SqueezeExcite(layers) => Layer::SqueezeExcite(map_weights(layers, change)),
        Layer::Residual { body, shortcut, activation } => Layer::Residual {
            body: map_weights(body, change),
            shortcut: map_weights(shortcut, change),
            activation: *activation,
        },
    };
    layers.iter().map(map).collect()
}
