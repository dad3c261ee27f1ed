//! Joins the forward and the backward pass of a RAM's episodes.

mod backward;
mod forward;
mod row_buffer;

use crate::backend::HostTensor;
use crate::episodes::EpisodeBatch;
use crate::transfer::upload;
use crate::weights::{RamOutput, RamWeights};

pub(crate) fn forward(weights: &RamWeights, episodes: &EpisodeBatch) -> RamOutput {
    let device = episodes.images.device().without_autodiff();
    let (hidden, tape) = forward::forward(weights, episodes);
    let rows = episodes.image_indices.len();
    let hidden = upload(hidden, [rows, weights.shape.hidden], &device);
    let gazes = (0..rows).flat_map(|row| &tape.patches.row(row)[weights.shape.patches..][..2]);
    let gazes = upload(gazes.copied().collect(), [rows, 2], &device);
    let [_, _, mix, core] = weights.layers.each_ref().map(|layer| HostTensor::new(layer.weight.clone()));
    let backward =
        move |upstream| backward::gradients(tape, &mix, &core, &HostTensor::new(upstream), &device);
    RamOutput { hidden, gazes, backward: Box::new(backward) }
}
