//! A depthwise convolution whose weights learn, with its backward pass.

use burn::prelude::*;
use pulp::Arch;
use rayon::prelude::*;

use super::depthwise::Depthwise;
use crate::backend::{HostTensor, attach, erase};
use crate::cpu::simd::vectorised;
use crate::linear::cpu::Windows;
use crate::product::cpu::matrix::Matrix;
use crate::product::cpu::multiply::column_sums;
use crate::transfer::upload;

/// Each channel of each of the `windows` times its own weights, plus `bias`. The channels are last.
///
/// # Shapes
/// - input: `[batch, size]`
/// - weight: `[taps, channels]`
/// - output: `[batch, windows × channels]`
pub(crate) fn depthwise_layer(
    input: Tensor<2>,
    windows: Windows,
    weight: Tensor<2>,
    bias: Tensor<1>,
) -> Tensor<2> {
    let [batch, size] = input.dims();
    let weight_shape @ [_, channels] = weight.dims();
    let device = input.device().without_autodiff();
    let [values, weights] = [input.clone(), weight.clone()].map(HostTensor::new);
    let biases = HostTensor::new(bias.clone());
    let Windows { corners, cells } = windows;
    let taps = Vec::from_iter(cells.into_iter().step_by(channels));
    let width = corners.len() * channels;
    let mut result = vec![0.0; batch * width];
    result.par_chunks_mut(width).zip(values.par_chunks(size)).for_each(|(output, input)| {
        let (windows, taps, weights, bias) = (&corners, &taps, &weights, &biases);
        Arch::new().dispatch(Depthwise { input, windows, taps, weights, bias, output });
    });
    let output = upload(result, [batch, width], &device);
    if !weight.is_autodiff() {
        return output;
    }

    attach([erase(input.autodiff()), erase(weight), erase(bias.autodiff())], output, move |upstream| {
        let d_output = HostTensor::new(upstream);
        let mut d_input = vec![0.0; batch * size];
        // Each example has a gradient of its own, so that their sum has one order.
        let mut d_weights = vec![0.0; batch * weights.len()];
        let examples = (
            values.par_chunks(size),
            d_output.par_chunks(width),
            d_input.par_chunks_mut(size),
            d_weights.par_chunks_mut(weights.len()),
        );
        examples.into_par_iter().for_each(|(input, d_output, d_input, d_weight)| {
            vectorised!(for (corner, d_pixel) in corners.iter().zip(d_output.chunks(channels)) {
                let filters = weights.chunks(channels).zip(d_weight.chunks_mut(channels));
                for (tap, (weight, d_weight)) in taps.iter().zip(filters) {
                    add_products(&mut d_input[corner + tap..], d_pixel, weight);
                    add_products(d_weight, d_pixel, &input[corner + tap..]);
                }
            })
        });
        [
            erase(upload(d_input, [batch, size], &device)),
            erase(upload(column_sums(&Matrix::dense(&d_weights, weights.len())), weight_shape, &device)),
            erase(upload(column_sums(&Matrix::dense(&d_output, channels)), [channels], &device)),
        ]
        .map(Some)
    })
}

#[inline(always)]
fn add_products(sums: &mut [f32], left: &[f32], right: &[f32]) {
    for ((sum, left), right) in sums.iter_mut().zip(left).zip(right) {
        *sum += left * right;
    }
}
