use burn::prelude::*;
use foveate_models::networks::{
    ClassifierNet, ClassifierOutput, DramConfig, GlimpsePlan, LocationSource, RamConfig,
};
use foveate_models::ops::{backend, values};
use foveate_models::optimizers::Gradient;

use crate::digits::desk_with_digits;
use crate::support::{Workdir, number, rng, uniform};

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

/// Made-up digits: class `k` is a square ring that is `2k + 1` pixels wide.
fn desk_with_rings() -> Workdir {
    let labels = Vec::from_iter((0..60).map(|index| index % 3));
    let ring = |label: u8, at: usize| {
        let radius = [at / 28, at % 28].map(|index| (2 * index).abs_diff(27) / 2).into_iter().max().unwrap();
        255 * u8::from(radius < 7 && radius + 2 * usize::from(label) >= 6)
    };
    desk_with_digits(&labels, ring)
}

#[test]
fn a_priority_map_learns_to_find_two_digits_from_their_label_alone() {
    let dir = desk_with_rings();
    dir.write(
        "rings.toml",
        "base = 'mnist-pairs'
        env = { canvas = 84, clutter = 0, glimpses = 1 }
        model = { convolutions = [[8, 8, 4]], context_convolutions = [[4, 5, 2]], glimpse_units = 32, hidden_units = 16 }
        train = { episodes = 19200, batch = 32 }
        optimizer.lr = 0.01
        eval = { episodes = 60, validation = 6 }",
    );
    let eval = &dir.run("train rings.toml --data data --out run")["eval"];
    assert!(number(&eval["score"]) <= 0.1 && number(&eval["baselines"]["random"]) > 0.5, "{eval}");
}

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
        map_noise: None,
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
