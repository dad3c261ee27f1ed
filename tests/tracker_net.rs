use std::f32::consts::FRAC_PI_2;

use burn::prelude::*;
use foveate::models::Kernels;
use foveate::models::ops::{backend, values};
use foveate::models::optimizers::Gradient;
use foveate::models::policy::{CorrelationFilterConfig, RamConfig, TrackerNetConfig};
use foveate::models::sensor::{AffineSensor, BoxTensor, Pooling, Retina};

use crate::support::{assert_close, cpus, rng, uniform};

/// What the plain lens sees, once the kernel has been held to it.
fn look(lens: AffineSensor, image: &Tensor<4>, pose: [f32; 5]) -> Vec<f32> {
    let [_, shape @ ..] = image.dims();
    let plain = values(lens.forward(image, &[0], &BoxTensor::new(&[pose], &image.device())));
    assert_close(&lens.view(&values(image.clone()), shape, pose), &plain, 1e-3);
    plain
}

#[test]
fn an_upright_lens_at_its_own_size_is_the_retina() {
    for (device, pooling) in cpus().into_iter().zip([Pooling::Max, Pooling::Mean]) {
        let (retina, image) =
            (Retina { patch: 4, scales: 3, pooling }, uniform([1, 2, 8, 16], &mut rng(0), &device));
        for [x, y] in [[0.0, 0.0], [5.0, 3.0], [16.0, 7.0]] {
            let expected = retina.view(&values(image.clone()), [2, 8, 16], [x / 8.0 - 1.0, y / 4.0 - 1.0]);
            assert_close(
                &look(AffineSensor::new(retina, 3.0), &image, [x, y, 3.0, 3.0, 0.0]),
                &expected,
                1e-5,
            );
        }
    }
}

#[test]
fn a_lens_zooms_turns_and_extends_as_worked_by_hand() {
    // The value at a point is x + 100 y.
    let ramp: Vec<f32> = (0..63).map(|at| (at % 9) as f32 + 0.5 + 100.0 * ((at / 9) as f32 + 0.5)).collect();
    let image = Tensor::from_data(TensorData::new(ramp, [1, 1, 7, 9]), &backend::flex());
    let mut lens = AffineSensor::new(Retina { patch: 2, scales: 1, pooling: Pooling::Mean }, 2.0);
    assert_close(&look(lens, &image, [4.0, 3.0, 6.0, 1.0, 0.0]), &[277.5, 280.5, 327.5, 330.5], 1e-3);
    assert_close(
        &look(lens, &image, [4.0, 3.0, 6.0, 1.0, FRAC_PI_2]),
        &[154.25, 454.25, 153.75, 453.75],
        1e-3,
    );
    assert_close(&look(lens, &image, [-1.0, 3.0, 6.0, 2.0, 0.0]), &[0.0, 250.5, 0.0, 350.5], 1e-3);
    lens.extend = true;
    assert_close(&look(lens, &image, [-1.0, 3.0, 6.0, 2.0, 0.0]), &[250.5, 250.5, 350.5, 350.5], 1e-3);
}

#[test]
fn a_move_goes_along_the_axes_of_its_box() {
    let device = backend::flex();
    let (start, step) =
        (BoxTensor::new(&[[10.0, 20.0, 4.0, 6.0, FRAC_PI_2]], &device), [1.0, 2.0, 2.0_f32.ln(), 0.0, 0.5]);
    let end = start.moved(Tensor::from_data([step], &device), 0.5);
    assert_close(&end.values()[0], &[4.0, 22.0, 8.0, 6.0, FRAC_PI_2 + 0.5], 1e-5);
    assert_close(&values(start.towards(&end, 0.5)), &step, 1e-5);
}

fn matcher(kernels: Kernels) -> TrackerNetConfig {
    let mut agent = RamConfig::default();
    (agent.retina, agent.kernels) = (Retina { patch: 32, scales: 1, pooling: Pooling::Mean }, kernels);
    (agent.patch_units, agent.gaze_units, agent.hidden_units, agent.actions) = (7, 3, 5, 2);
    let mut config = TrackerNetConfig::new(agent, 8.0);
    (config.convolutions, config.matcher) = (vec![[11, 3, 1]], Some(CorrelationFilterConfig::new(6)));
    (config.zoom, config.turn) = (Some([1.0; 2]), true);
    config
}

#[test]
fn even_an_untrained_matcher_finds_a_texture_that_has_moved() {
    for (device, kernels) in cpus().into_iter().zip([Kernels::Fused, Kernels::Plain]) {
        let (follower, world) =
            (matcher(kernels).init(&mut rng(0), &device), uniform([1, 1, 60, 60], &mut rng(1), &device));
        let crop = |x, y| world.clone().narrow(2, y, 40).narrow(3, x, 44);
        let (images, mut recall) =
            (Tensor::cat(vec![crop(10, 10), crop(4, 13)], 0), follower.blank(1, 1, &device));
        let anchors = [0, 1].map(|frame| {
            let gaze = BoxTensor::new(&[[20.0, 20.0, 8.0, 8.0, 0.0]], &device);
            follower
                .step(&images, &[frame], gaze, Tensor::zeros([1, 5], &device), &mut recall)
                .anchor
                .values()[0]
        });
        assert_close(&[&anchors[0][..2], &anchors[1][..2]].concat(), &[20.0, 20.0, 26.0, 17.0], 0.3);
    }
}

#[test]
fn every_weight_of_a_matcher_learns() {
    let device = backend::flex().autodiff();
    let (follower, images) =
        (matcher(Kernels::Fused).init(&mut rng(0), &device), uniform([2, 1, 40, 40], &mut rng(1), &device));
    let (pose, mut recall) =
        (BoxTensor::new(&[[20.0, 20.0, 8.0, 8.0, 0.0]], &device), follower.blank(1, 1, &device));
    let [_, sight] = [0, 1]
        .map(|t| follower.step(&images, &[t], pose.clone(), Tensor::zeros([1, 5], &device), &mut recall));
    let loss = follower.measuring_loss(&sight, &pose).sum()
        + sight.shift.sum()
        + sight.baseline.sum()
        + sight.classes.unwrap().sum();
    for gradient in Gradient::of(loss, &follower).0 {
        assert!(values(gradient.unwrap()).iter().any(|value| value.is_normal()));
    }
}
