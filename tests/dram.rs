use burn::prelude::*;
use foveate::models::ops::{backend, values};
use foveate::models::optimizers::Gradient;
use foveate::models::policy::{
    ClassifierNet, ClassifierOutput, DramConfig, GlimpsePlan, LocationSource, RamConfig,
};

use crate::support::{rng, uniform};

/// The layers in visiting order.
const LAYERS: [&str; 10] = [
    "convolution",
    "patch",
    "gaze",
    "lower",
    "upper",
    "context.convolution",
    "context.state",
    "location",
    "baseline",
    "action",
];

#[test]
fn the_context_steers_and_never_reaches_the_classifier() {
    let device = backend::flex();
    let rng = &mut rng(1);
    let agent = RamConfig::default().with_glimpse_units(7).with_hidden_size(11).with_actions(13);
    let mut config = DramConfig::new(agent, [17, 19]);
    config.convolutions = vec![[5, 3, 1]];
    config.context = 2;
    config.context_convolutions = vec![[3, 2, 2]];
    let dram = config.init(rng, &device.clone().autodiff());
    let images = uniform([2, 1, 17, 19], rng, &device);
    let plan = GlimpsePlan {
        first_gaze: uniform([2, 2], rng, &device),
        locations: LocationSource::Policy(uniform([2, 3, 2], rng, &device)),
    };

    let reached = |output: fn(ClassifierOutput) -> Tensor<3>| {
        let Gradient(parts) =
            Gradient::of(output(dram.classify(images.clone(), &plan)).square().sum(), &dram);
        let moves = |part: &Option<Tensor<1>>| {
            part.clone().is_some_and(|part| values(part).iter().any(|&x| x != 0.0))
        };
        let layers = LAYERS.into_iter().zip(parts.chunks(2)).filter(|(_, parts)| moves(&parts[0]));
        layers.map(|(name, _)| name).collect::<Vec<_>>()
    };
    assert_eq!(reached(|output| output.logits), ["convolution", "patch", "gaze", "lower", "action"]);
    assert_eq!(reached(|output| output.trace.unwrap().means), LAYERS[..8]);
    assert_eq!(reached(|output| output.trace.unwrap().baselines), ["baseline"]);
}
