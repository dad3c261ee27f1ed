//! Traced arithmetic on rows, against cases worked by hand. `check` holds every instruction against Burn's.

use burn::prelude::*;
use foveate_models::ops::Kernels;
use foveate_models::ops::{RowTracer, upload, upload_bytes, upload_rgb, values};

use crate::support::{assert_close, cpus};

pub fn assert_hand_worked_cases(device: &Device) {
    for kernels in [Kernels::Fused, Kernels::Plain] {
        let device = device.clone().autodiff();
        let points = upload(vec![3.0, 4.0, 12.0, -5.0], [2, 2], &device).require_grad();
        let scale = upload(vec![2.0], [1, 1], &device).require_grad();
        let tracer = kernels.scope(RowTracer::default);
        let point = tracer.vector(points.clone());
        let length = point.square().sum().sqrt();
        let scaled = point * tracer.vector(scale.clone());
        let [lengths, unused, scaled] =
            tracer.outputs([&[length, point.argmax()], &[point.exp()], &[scaled]]);
        assert_close(&values(lengths.clone()), &[5.0, 1.0, 13.0, 0.0], 1e-5);
        assert_eq!(unused.dims(), [2, 2]);

        // The points reach the loss through two outputs, and once more directly.
        let gradients = (lengths.sum() + scaled.sum() + points.clone().sum()).backward();
        let expected = [3.0 + 0.6, 3.0 + 0.8, 3.0 + 12.0 / 13.0, 3.0 - 5.0 / 13.0];
        assert_close(&values(points.grad(&gradients).unwrap()), &expected, 1e-5);
        assert_close(&values(scale.grad(&gradients).unwrap()), &[14.0], 1e-5);

        let tracer = kernels.scope(RowTracer::default);
        let tied = tracer.vector(upload(vec![1.0, 7.0, 7.0, -200.0, 0.0, -200.0], [2, 3], &device));
        assert_eq!(values(tracer.output(tied.argmax())), [1.0, 1.0]);
        assert_close(&values(tracer.output(tied.log_softmax()))[3..], &[-200.0, 0.0, -200.0], 1e-4);
        assert_close(&values(tracer.mean(tied.clamp(0.0, 2.0))), &[5.0 / 6.0], 1e-6);
    }
    assert_eq!(values(upload_bytes(vec![0, 255, 2, 128, 9], 0.5, [5], device)), [0.0, 127.5, 1.0, 64.0, 4.5]);
    let pixels =
        upload_rgb([255, 51, 0].repeat(131), [0.5, 0.0, 0.25], [0.25, 0.1, 0.5], [1, 1, 131], device);
    assert_close(&values(pixels), &[2.0, 2.0, -0.5].repeat(131), 1e-6);
}

#[test]
fn values_and_gradients_match_cases_worked_by_hand() {
    cpus().iter().for_each(assert_hand_worked_cases);
}

#[test]
#[should_panic = "vectors of 2 and of 3 cannot meet"]
fn vectors_of_two_lengths_are_refused() {
    let [device, _] = cpus();
    let tracer = RowTracer::default();
    let _ = tracer.vector(Tensor::ones([1, 2], &device)) + tracer.vector(Tensor::ones([1, 3], &device));
}
