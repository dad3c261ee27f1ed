//! Launches the forward pass of a RAM's episodes, and prepares the backward pass.

mod forward;

use burn::prelude::{Device, Tensor};
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::Const;

use crate::backend::{from_gpu, gpu_view, into_gpu};
use crate::episodes::EpisodeBatch;
use crate::gpu::launch::{arg, empty, upload};
use crate::gpu::source_cache::launch_cached;
use crate::product::gpu::matrix::Matrix;
use crate::rnn::gpu::bptt::{Tape, input_gradient, layer_gradients};
use crate::rnn::gpu::cell::{CoreTape, Layer, layer_arg};
use crate::rnn::gpu::layout::CoreConfig;
use crate::sensor::gpu::retina::{Images, images_arg};
use crate::shapes::RamShape;
use crate::weights::{RamOutput, RamWeights};
use forward::forward::{Forward, N};

fn core_config(shape: RamShape, episodes: usize, like: &CubeTensor) -> Result<CoreConfig, String> {
    let RamShape { patches, patch_units, concat, glimpse, hidden, gates, .. } = shape;
    CoreConfig::new([glimpse, hidden, gates], patches + 4 + concat, &[patch_units, concat], episodes, like)
}

pub(crate) fn why_unsupported(shape: RamShape, device: &Device) -> Option<String> {
    core_config(shape, 1, &gpu_view(Tensor::<1>::empty([1], device))).err()
}

pub(crate) fn forward(weights: &RamWeights, episodes: &EpisodeBatch) -> RamOutput {
    let shape = weights.shape;
    let first_gaze = into_gpu(episodes.first_gaze.clone());
    let batch = episodes.lengths.len();
    let rows = episodes.image_indices.len();
    let config = core_config(shape, batch, &first_gaze).expect("the shape is supported");
    let starts = Vec::from_iter(episodes.starts().into_iter().map(|start| start as u32));
    let tape = Tape::new(config, upload(&first_gaze, &starts), rows);
    let patches = empty(&first_gaze, [rows, shape.patches]);
    let gaze_tape = empty(&first_gaze, [rows, 2]);
    let concat = empty(&first_gaze, [rows, shape.concat]);

    let [patch_layer, gaze_layer, mix_layer, core_layer] = weights.layers.each_ref().map(layer_arg);
    let (workgroups, units) = config.grid(batch);
    let location_layer = layer_arg(&weights.location);
    let images = images_arg(&episodes.images);
    let image_indices = upload(&first_gaze, &episodes.image_indices);
    let locations = into_gpu(episodes.locations.values());
    launch_cached!(
        Forward where N = config.vector_size, &first_gaze.client, workgroups, units;
        images => Images,
        arg(&image_indices) => [u32],
        arg(&tape.starts) => [u32],
        arg(&first_gaze) => [f32],
        arg(&locations) => [f32],
        patch_layer => Layer<N>,
        gaze_layer => Layer<N>,
        mix_layer => Layer<N>,
        core_layer => Layer<N>,
        location_layer => Layer<Const<1>>,
        arg(&patches) => [f32],
        arg(&gaze_tape) => [f32],
        arg(&concat) => [f32],
        tape.arg() => CoreTape,
        weights.gaze_scale => f32,
        weights.gaze_carry => f32;
        episodes.locations.is_policy(), shape, config
    );

    let [hidden, gazes] = [&tape.hidden, &gaze_tape].map(|tape| from_gpu(tape.clone()));
    let [_, _, mix, core] = weights.layers.each_ref().map(|layer| layer.weight.clone().without_autodiff());
    let backward = move |upstream| {
        let core_input = tape.inputs.clone();
        let (d_core, d_glimpse) = tape.gradients(core, upstream, Some(&core_input));
        let d_concat = input_gradient(Matrix::of(&d_glimpse), &gpu_view(mix), shape.concat, Some(&concat));
        let gaze_units = shape.concat - shape.patch_units;
        [
            layer_gradients(Matrix::of(&patches), Matrix::columns(&d_concat, 0, shape.patch_units)),
            layer_gradients(
                Matrix::of(&gaze_tape),
                Matrix::columns(&d_concat, shape.patch_units, gaze_units),
            ),
            layer_gradients(Matrix::of(&concat), Matrix::of(&d_glimpse)),
            d_core,
        ]
    };
    RamOutput { hidden, gazes, backward: Box::new(backward) }
}
