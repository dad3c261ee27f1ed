use burn::module::Param;
use burn::nn::{Linear, LstmConfig};
use burn::prelude::*;
use foveate_models::networks::{EpisodeBatch, FeedForwardConfig, LocationSource, Ram, RamConfig};
use foveate_models::nn::loss;
use foveate_models::nn::{CellKind, RnnState, state_dict};
use foveate_models::ops::{backend, indices, values};
use foveate_models::optimizers::{Gradient, ModuleOptimizer, OptimizerConfig};
use foveate_models::rl;

use crate::support::{Workdir, assert_close, cpus, rng, uniform};

/// The parameters in visiting order.
const LAYERS: [&str; 7] =
    ["glimpse.patch", "glimpse.gaze", "glimpse.mix", "core", "location", "baseline", "action"];

fn small(core: CellKind, device: &Device) -> (Ram, EpisodeBatch) {
    let config = RamConfig::default()
        .with_patch_units(5)
        .with_gaze_units(3)
        .with_glimpse_units(7)
        .with_hidden_size(11)
        .with_actions(13)
        .with_cell(core);
    let rng = &mut rng(1);
    let episodes = EpisodeBatch {
        images: uniform([3, 1, 17, 19], rng, device),
        image_indices: vec![0, 1, 2, 2, 1, 0],
        lengths: vec![4, 2],
        first_gaze: uniform([2, 2], rng, device),
        locations: LocationSource::Given(uniform([6, 2], rng, device)),
    };
    (config.init(rng, &device.clone().autodiff()), episodes)
}

#[test]
fn fused_and_plain_agree_on_both_cpu_backends() {
    for device in ["flex", "ndarray"] {
        let reply = Workdir::new().run(&format!("check --device {device}"));
        assert_eq!((&reply["pass"], &reply["tolerance"]), (&true.into(), &1e-4.into()), "{reply}");
    }
}

#[test]
fn the_one_product_cell_is_burns_lstm() {
    let device = backend::flex();
    let rng = &mut rng(2);
    let _turn = crate::support::burns_generator();
    let lstm = LstmConfig::new(3, 5, true).init(&device);
    let gates = [&lstm.input_gate, lstm.forget_gate.as_ref().unwrap(), &lstm.cell_gate, &lstm.output_gate];
    let weights = gates.map(|gate| {
        Tensor::cat(vec![gate.input_transform.weight.val(), gate.hidden_transform.weight.val()], 0)
    });
    let bias = |layer: &Linear| layer.bias.as_ref().map_or(Tensor::zeros([5], &device), Param::val);
    let biases = gates.map(|gate| bias(&gate.input_transform) + bias(&gate.hidden_transform));
    let weight = Tensor::cat(weights.into(), 1);
    let bias = Tensor::cat(biases.into(), 0);
    let layer = Linear { weight: Param::from_tensor(weight), bias: Some(Param::from_tensor(bias)) };

    let inputs = uniform([2, 4, 3], rng, &device);
    let zeros = RnnState { hidden: Tensor::zeros([2, 5], &device), cell: Tensor::zeros([2, 5], &device) };
    let ours = (0..4).fold(zeros, |state, t| {
        CellKind::Lstm.step(&layer, [inputs.clone().narrow(1, t, 1).flatten(1, 2)], state)
    });
    let (_, theirs) = lstm.forward(inputs, None);
    assert_close(&values(ours.hidden), &values(theirs.hidden), 1e-6);
    assert_close(&values(ours.cell), &values(theirs.cell), 1e-6);
}

#[test]
fn the_fused_gradient_matches_finite_differences() {
    for core in [CellKind::Lstm, CellKind::Rnn] {
        let (agent, episodes) = small(core, &backend::flex());
        let loss = |agent: &Ram| agent.mean_gaze(agent.forward(&episodes)).square().sum();
        let names = LAYERS[..5].iter().flat_map(|layer| [format!("{layer}.weight"), format!("{layer}.bias")]);
        for (name, gradient) in names.zip(Gradient::of(loss(&agent), &agent).0) {
            let gradient = values(gradient.unwrap());
            let (at, &slope) =
                gradient.iter().enumerate().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())).unwrap();
            let moved = |by: f32| {
                let mut weights = state_dict::save(&agent);
                weights.get_mut(&name).unwrap().as_mut_slice::<f32>().unwrap()[at] += by;
                values(loss(&state_dict::load(agent.valid(), weights).unwrap()))[0]
            };
            let estimate = (moved(1e-3) - moved(-1e-3)) / 2e-3;
            assert!((estimate / slope - 1.0).abs() < 0.01, "{core:?} {name}: {estimate} against {slope}");
        }
    }
}

#[test]
fn each_loss_reaches_only_its_modules() {
    let device = backend::flex();
    let (agent, episodes) = small(CellKind::Lstm, &device);
    let reached = |loss: &dyn Fn(Tensor<2>) -> Tensor<1>| -> Vec<&str> {
        let gradient = Gradient::of(loss(agent.forward(&episodes)), &agent).0;
        let moves = |tensor: &Option<Tensor<1>>| {
            tensor.clone().is_some_and(|tensor| values(tensor).iter().any(|&x| x != 0.0))
        };
        LAYERS
            .into_iter()
            .zip(gradient.chunks(2))
            .filter(|(_, pair)| pair.iter().all(moves))
            .map(|(name, _)| name)
            .collect()
    };
    let ones = Tensor::<2>::ones([6, 1], &device);
    let zeros = Tensor::<2>::zeros([6, 1], &device);
    let log_prob =
        |states| rl::gaussian_log_prob(Tensor::ones([6, 2], &device), agent.mean_gaze(states), 0.1);
    let labels = indices(0..6, &device).unsqueeze_dim(1);

    let policy = reached(&|states| rl::reinforce(log_prob(states), ones.clone(), zeros.clone(), 1.0).mean());
    assert_eq!(policy, LAYERS[..5]);
    let baseline =
        reached(&|states| rl::reinforce(zeros.clone(), ones.clone(), agent.baseline(states), 1.0).mean());
    assert_eq!(baseline, ["baseline"]);
    let classifier = reached(&|states| loss::cross_entropy(agent.logits(states), labels.clone()));
    assert_eq!(classifier, [&LAYERS[..4], &["action"]].concat());
}

#[test]
fn a_target_network_starts_equal_and_stays_behind() {
    for device in cpus() {
        let rng = &mut rng(3);
        let mut online =
            FeedForwardConfig::new([1, 36, 36], &[[4, 8, 4]], &[16], 2).init(rng, &device.clone().autodiff());
        let target = online.valid();
        let frames = uniform([2, 1, 36, 36], rng, &device);
        let before = values(online.forward(frames.clone()));
        assert_eq!(values(target.forward(frames.clone())), before);

        let gradient = Gradient::of(online.forward(frames.clone()).sum(), &online);
        ModuleOptimizer::new(&OptimizerConfig::default(), &device).unwrap().step(1e-3, &mut online, gradient);
        assert_ne!(values(online.forward(frames.clone())), before);
        assert_eq!(values(target.forward(frames)), before);
    }
}

#[test]
fn weights_of_another_shape_are_refused_by_name() {
    let weights = state_dict::save(&small(CellKind::Rnn, &backend::flex()).0);
    let message =
        state_dict::load(small(CellKind::Lstm, &backend::flex()).0, weights).unwrap_err().to_string();
    assert_eq!(message, "its `core.weight` is [18, 11], and the model's is [18, 44]");
}

#[test]
fn the_means_of_relative_gazes_are_those_of_single_steps() {
    let device = &backend::flex();
    let (absolute, episodes) = small(CellKind::Lstm, device);
    let agent = absolute.config().with_relative(true).with_gaze_scale(20.0).init(&mut rng(2), device);
    let noise = uniform([6, 2], &mut rng(3), device);
    for locations in [LocationSource::Policy(noise.clone()), LocationSource::Given(noise.clone() * 2.0)] {
        let (_, means) =
            agent.forward_with_means(&EpisodeBatch { locations: locations.clone(), ..episodes.clone() });
        let mut state = RnnState::zeros(1, 11, device);
        let mut gaze = episodes.first_gaze.clone().narrow(0, 1, 1);
        for row in 4..6 {
            let image = episodes.images.clone().narrow(0, episodes.image_indices[row] as usize, 1);
            state = agent.step(&image, gaze.clone(), state);
            let mean = agent.mean_gaze(state.hidden.clone()) + gaze;
            assert_close(&values(means.clone().narrow(0, row, 1)), &values(mean.clone()), 1e-4);
            let given = locations.values().narrow(0, row, 1);
            gaze = if locations.is_policy() { mean + given } else { given }.clamp(-1.0, 1.0);
        }
    }
}
