//! Launches the forward pass of a RAM's episodes, and prepares the backward pass.

use burn::prelude::{Device, Tensor};

use super::launch::{arg, empty, upload};
use super::ram_config::KernelConfig;
use super::{ram_backward, ram_forward, retina};
use crate::ops::backend::{from_gpu, into_gpu};
use crate::ops::episodes::EpisodeBatch;
use crate::ops::shapes::RamShape;
use crate::ops::weights::{LinearParams, RamBackward, RamWeights};

pub(crate) fn why_unsupported(shape: RamShape, device: &Device) -> Option<String> {
    KernelConfig::new(shape, 1, &into_gpu(Tensor::<1>::empty([1], device))).err()
}

pub(crate) fn forward(weights: &RamWeights, episodes: &EpisodeBatch) -> (Tensor<2>, RamBackward) {
    let images = into_gpu(episodes.images.clone());
    let [_, channels, height, width] = episodes.images.dims();
    let batch = episodes.lengths.len();
    let config = KernelConfig::new(weights.shape, batch, &images).expect("the shape is supported");
    let starts: Vec<u32> = episodes.starts().into_iter().map(|start| start as u32).collect();

    let rows = |width| empty(&images, [episodes.image_indices.len(), width]);
    let patches = rows(config.patches + 2);
    let concat = rows(config.concat);
    let core_input = rows(config.glimpse + config.hidden);
    let gates = rows(config.gates);
    let cells = rows(config.hidden);
    let hidden = rows(config.hidden);

    let layer = |LinearParams { weight, bias }: &LinearParams| {
        ram_forward::LayerLaunch::new(arg(&into_gpu(weight.clone())), arg(&into_gpu(bias.clone())))
    };
    let [patch_layer, gaze_layer, mix_layer, core_layer] = weights.layers.each_ref().map(layer);
    let (workgroups, units) = config.grid(batch);
    ram_forward::forward::launch(
        &images.client,
        workgroups,
        units,
        retina::ImagesLaunch::new(arg(&images), channels, height, width),
        upload(&images, &episodes.image_indices),
        upload(&images, &starts),
        arg(&into_gpu(episodes.first_gaze.clone())),
        arg(&into_gpu(episodes.locations.values())),
        patch_layer,
        gaze_layer,
        mix_layer,
        core_layer,
        layer(&weights.location),
        arg(&patches),
        arg(&concat),
        arg(&core_input),
        arg(&gates),
        arg(&cells),
        arg(&hidden),
        weights.gaze_scale,
        weights.gaze_carry,
        episodes.locations.is_policy(),
        config,
    );
    let [_, _, mix, core] = weights.layers.each_ref().map(|layer| layer.weight.clone().without_autodiff());
    let [patches, concat, core_input] = [patches, concat, core_input].map(from_gpu);
    let tape = ram_backward::Tape { config, starts, patches, concat, core_input, gates, cells };
    (from_gpu(hidden), Box::new(move |upstream| ram_backward::gradients(tape, mix, core, upstream)))
}
