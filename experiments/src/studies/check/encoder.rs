//! A small MobileNet with made-up weights, whose first stages are frozen and whose last are fine-tuned.

use burn::prelude::*;
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::encoder::{Encoder, TimmArchitecture, TimmEncoder};
use foveate_models::nn::state_dict::StateDict;
use foveate_models::ops::{upload_rgb, values};
use rand::RngExt;

use super::results::{Results, differentiate};

const TUNED_STAGES: usize = 2;

pub(super) fn encoder(device: &Device) -> Results {
    let rng = &mut keyed_rng(0, Purpose::Test, 0);
    let encoder = TimmEncoder::load(TimmArchitecture::MobileNetV3Small, weights(rng), TUNED_STAGES, device)
        .expect("the weights are this network's");
    let shape = [3, 75, 97];
    let bytes = rng.random_iter().take(3 * shape.iter().product::<usize>()).collect();
    let images = upload_rgb(bytes, [0.3, 0.5, 0.6], [0.2, 0.3, 0.4], shape, device);
    let deltas = encoder.initial_deltas(device);
    let features = encoder.forward_tuned(images.permute([0, 3, 1, 2]), &deltas);
    let mut results = differentiate(features.pooled.sub_scalar(0.5).square().mean(), &deltas);
    results.extend(features.maps.into_iter().map(values));
    results
}

/// Under timm's names, with biases in place of batch norms.
fn weights(rng: &mut KeyedRng) -> StateDict {
    let mut layers = vec![("conv_stem".to_owned(), [5, 3, 3])];
    for group in 0..5 {
        let block = [
            ("conv_pw", [37, 5, 1]),
            ("conv_dw", [37, 1, 3 + 2 * (group % 2)]),
            ("se.conv_reduce", [7, 37, 1]),
            ("se.conv_expand", [37, 7, 1]),
            ("conv_pwl", [5, 37, 1]),
        ];
        layers.extend(block.map(|(name, sizes)| (format!("blocks.{group}.0.{name}"), sizes)));
    }
    layers.extend([("blocks.5.0.conv".to_owned(), [11, 5, 1]), ("conv_head".to_owned(), [13, 11, 1])]);

    let mut uniform = |shape: &[usize], bound: f32| {
        let values = (0..shape.iter().product()).map(|_| rng.random_range(-bound..bound));
        TensorData::new(Vec::from_iter(values), shape.to_vec())
    };
    let mut weights = StateDict::new();
    for (name, [outputs, inputs, kernel]) in layers {
        let bound = (9.0 / (inputs * kernel * kernel) as f32).sqrt();
        weights.insert(format!("{name}.weight"), uniform(&[outputs, inputs, kernel, kernel], bound));
        weights.insert(format!("{name}.bias"), uniform(&[outputs], 0.5));
    }
    weights
}
