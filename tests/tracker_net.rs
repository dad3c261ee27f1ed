use std::f32::consts::FRAC_PI_2;

use burn::prelude::*;
use foveate_models::networks::{CorrelationFilterConfig, RamConfig, TrackerNetConfig};
use foveate_models::nn::Mode;
use foveate_models::ops::Kernels;
use foveate_models::ops::{backend, values};
use foveate_models::optimizers::Gradient;
use foveate_models::sensor::{AffineSensor, BoxTensor, Pooling, Retina};

use crate::support::{assert_close, cpus, rng, uniform};

/// What the plain sensor sees, once the kernel has been held to it.
fn crop_of(sensor: AffineSensor, image: &Tensor<4>, bbox: [f32; 5]) -> Vec<f32> {
    let [_, shape @ ..] = image.dims();
    let plain = values(
        Kernels::Plain.scope(|| sensor.forward(image, &[0], Tensor::from_data([bbox], &image.device()))),
    );
    assert_close(&sensor.view(&values(image.clone()), shape, bbox), &plain, 1e-3);
    plain
}

#[test]
fn an_upright_sensor_at_its_own_size_is_the_retina() {
    for (device, pooling) in cpus().into_iter().zip([Pooling::Max, Pooling::Mean]) {
        let retina = Retina { patch: 4, scales: 3, pooling };
        let image = uniform([1, 2, 8, 16], &mut rng(0), &device);
        for [x, y] in [[0.0, 0.0], [5.0, 3.0], [16.0, 7.0]] {
            let expected = retina.view(&values(image.clone()), [2, 8, 16], [x / 8.0 - 1.0, y / 4.0 - 1.0]);
            assert_close(
                &crop_of(
                    AffineSensor { retina, span: 3.0, border_padding: false },
                    &image,
                    [x, y, 3.0, 3.0, 0.0],
                ),
                &expected,
                1e-5,
            );
        }
    }
}

#[test]
fn a_sensor_zooms_rotates_and_pads_as_worked_by_hand() {
    // The value at a point is x + 100 y.
    let ramp: Vec<f32> = (0..63).map(|at| (at % 9) as f32 + 0.5 + 100.0 * ((at / 9) as f32 + 0.5)).collect();
    let image = Tensor::from_data(TensorData::new(ramp, [1, 1, 7, 9]), &backend::flex());
    let retina = Retina { patch: 2, scales: 1, pooling: Pooling::Mean };
    let mut sensor = AffineSensor { retina, span: 2.0, border_padding: false };
    assert_close(&crop_of(sensor, &image, [4.0, 3.0, 6.0, 1.0, 0.0]), &[277.5, 280.5, 327.5, 330.5], 1e-3);
    assert_close(
        &crop_of(sensor, &image, [4.0, 3.0, 6.0, 1.0, FRAC_PI_2]),
        &[154.25, 454.25, 153.75, 453.75],
        1e-3,
    );
    assert_close(&crop_of(sensor, &image, [-1.0, 3.0, 6.0, 2.0, 0.0]), &[0.0, 250.5, 0.0, 350.5], 1e-3);
    sensor.border_padding = true;
    assert_close(&crop_of(sensor, &image, [-1.0, 3.0, 6.0, 2.0, 0.0]), &[250.5, 250.5, 350.5, 350.5], 1e-3);
}

#[test]
fn a_delta_goes_along_the_axes_of_its_box() {
    let device = backend::flex();
    let start = BoxTensor::new(&[[10.0, 20.0, 4.0, 6.0, FRAC_PI_2]], &device);
    let delta = [1.0, 2.0, 2.0_f32.ln(), 0.0, 0.5];
    let end = start.apply_deltas(Tensor::from_data([delta], &device), 0.5);
    assert_close(&end.values()[0], &[4.0, 22.0, 8.0, 6.0, FRAC_PI_2 + 0.5], 1e-5);
    assert_close(&values(start.deltas_to(&end, 0.5)), &delta, 1e-5);
}

fn with_filter() -> TrackerNetConfig {
    let retina = Retina { patch: 32, scales: 1, pooling: Pooling::Mean };
    let agent = RamConfig {
        retina,
        patch_units: 7,
        gaze_units: 3,
        hidden_units: 5,
        actions: 2,
        ..RamConfig::default()
    };
    let mut config = TrackerNetConfig::new(agent, 8.0);
    config.convolutions = vec![[11, 3, 1]];
    config.matcher = Some(CorrelationFilterConfig::new(6));
    config.zoom = Some([1.0; 2]);
    config.turn = true;
    config
}

#[test]
fn even_an_untrained_filter_finds_a_texture_that_has_moved() {
    for (device, kernels) in cpus().into_iter().zip([Kernels::Fused, Kernels::Plain]) {
        let network = with_filter().init(&mut rng(0), &device);
        let world = uniform([1, 1, 60, 60], &mut rng(1), &device);
        let crop = |x, y| world.clone().narrow(2, y, 40).narrow(3, x, 44);
        let images = Tensor::cat(vec![crop(10, 10), crop(4, 13)], 0);
        let mut state = network.initial_state(1, 1, &device);
        let anchors = [0, 1].map(|frame| {
            let gaze = BoxTensor::new(&[[20.0, 20.0, 8.0, 8.0, 0.0]], &device);
            let mut step = || {
                network.forward(
                    &images,
                    &[frame],
                    gaze.clone(),
                    Tensor::zeros([1, 5], &device),
                    &mut state,
                    Mode::Eval,
                )
            };
            kernels.scope(&mut step).anchor.values()[0]
        });
        assert_close(&[&anchors[0][..2], &anchors[1][..2]].concat(), &[20.0, 20.0, 26.0, 17.0], 0.3);
    }
}

#[test]
fn every_weight_of_a_video_tracker_learns() {
    let device = backend::flex().autodiff();
    let network = with_filter().init(&mut rng(0), &device);
    let images = uniform([2, 1, 40, 40], &mut rng(1), &device);
    let bbox = BoxTensor::new(&[[20.0, 20.0, 8.0, 8.0, 0.0]], &device);
    let mut state = network.initial_state(1, 1, &device);
    let [_, output] = [0, 1].map(|t| {
        network.forward(&images, &[t], bbox.clone(), Tensor::zeros([1, 5], &device), &mut state, Mode::Train)
    });
    let loss = network.localization_loss(&output, &bbox).sum()
        + output.gaze_shift.sum()
        + output.baseline.sum()
        + output.class_logits.unwrap().sum();
    for gradient in Gradient::of(loss, &network).0 {
        assert!(values(gradient.unwrap()).iter().any(|value| value.is_normal()));
    }
}
