//! Joins the forward and the backward pass of a RAM's episodes.

use burn::prelude::*;

use super::{ram_backward, ram_forward};
use crate::ops::backend::HostTensor;
use crate::ops::episodes::EpisodeBatch;
use crate::ops::transfer::upload;
use crate::ops::weights::{RamBackward, RamWeights};

pub(crate) fn forward(weights: &RamWeights, episodes: &EpisodeBatch) -> (Tensor<2>, RamBackward) {
    let device = episodes.images.device().without_autodiff();
    let (hidden, tape) = ram_forward::forward(weights, episodes);
    let hidden = upload(hidden, [episodes.image_indices.len(), weights.shape.hidden], &device);
    let [_, _, mix, core] = weights.layers.each_ref().map(|layer| HostTensor::new(layer.weight.clone()));
    let backward =
        move |upstream| ram_backward::gradients(tape, &mix, &core, &HostTensor::new(upstream), &device);
    (hidden, Box::new(backward))
}
