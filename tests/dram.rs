use burn::prelude::*;
use foveate::models::ops::{backend, values};
use foveate::models::optimizers::Gradient;
use foveate::models::policy::{ClassifierNet, ClassifierOutput, DramConfig, GlimpsePlan, RamConfig};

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
    let (device, rng, mut agent) = (backend::flex(), &mut rng(1), RamConfig::default());
    (agent.glimpse_units, agent.hidden_units, agent.actions) = (7, 11, 13);
    let mut config = DramConfig::new(agent, [17, 19]);
    (config.convolutions, config.context, config.context_convolutions) =
        (vec![[5, 3, 1]], 2, vec![[3, 2, 2]]);
    let dram = config.init(rng, &device.clone().autodiff());
    let images = uniform([2, 1, 17, 19], rng, &device);
    let glances = GlimpsePlan {
        first: uniform([2, 2], rng, &device),
        cues: uniform([2, 3, 2], rng, &device),
        free: true,
    };

    let reached = |output: fn(ClassifierOutput) -> Tensor<3>| {
        let Gradient(parts) = Gradient::of(output(dram.read(images.clone(), &glances)).square().sum(), &dram);
        let moves = |part: &Option<Tensor<1>>| {
            part.clone().is_some_and(|part| values(part).iter().any(|&x| x != 0.0))
        };
        let layers = LAYERS.into_iter().zip(parts.chunks(2)).filter(|(_, parts)| moves(&parts[0]));
        layers.map(|(name, _)| name).collect::<Vec<_>>()
    };
    assert_eq!(reached(|reading| reading.logits), ["convolution", "patch", "gaze", "lower", "action"]);
    assert_eq!(reached(|reading| reading.path.unwrap().means), LAYERS[..8]);
    assert_eq!(reached(|reading| reading.path.unwrap().baselines), ["baseline"]);
}
