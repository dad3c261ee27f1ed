//! Operations on the cells of maps whose channels are last, with their backward passes.

use burn::prelude::*;

use super::activation;
use super::simd::vectorised;
use crate::ops::backend::{HostTensor, attach, erase};
use crate::ops::transfer::{upload, values};

/// `[B, H, W, C]` with `margin` cells of zeros on each side.
pub(crate) fn pad(maps: Tensor<4>, margin: usize) -> Tensor<4> {
    let shape @ [batch, height, width, channels] = maps.dims();
    let padded_shape @ [_, padded_height, padded_width, _] =
        [batch, height + 2 * margin, width + 2 * margin, channels];
    let row_size = width * channels;
    let starts = (0..batch * height).map(move |row| {
        ((row / height * padded_height + row % height + margin) * padded_width + margin) * channels
    });
    let size = padded_shape.iter().product();
    let mut padded = Vec::with_capacity(size);
    for (start, row) in starts.clone().zip(HostTensor::new(maps.clone()).chunks(row_size)) {
        padded.resize(start, 0.0);
        padded.extend_from_slice(row);
    }
    padded.resize(size, 0.0);

    let device = maps.device().without_autodiff();
    let mut output = upload(padded, [1, size], &device);
    if maps.is_autodiff() {
        output = attach([erase(maps)], output, move |upstream| {
            let upstream = HostTensor::new(upstream);
            let rows = Vec::from_iter(starts.map(|start| &upstream[start..start + row_size]));
            [Some(erase(upload(rows.concat(), shape, &device)))]
        });
    }
    output.reshape(padded_shape)
}

/// Each row of `[N, C]` over `√(its squared length + floor)`.
pub(crate) fn normalise(rows: Tensor<2>, floor: f32) -> Tensor<2> {
    let shape @ [count, channels] = rows.dims();
    let mut normalised = values(rows.clone());
    let mut factors = vec![0.0; count];
    vectorised!(for (row, factor) in normalised.chunks_exact_mut(channels).zip(&mut factors) {
        *factor = (dot(row, row) + floor).sqrt().recip();
        row.iter_mut().for_each(|value| *value *= *factor);
    });
    let device = rows.device().without_autodiff();
    let output = upload(normalised, shape, &device);
    if !rows.is_autodiff() {
        return output;
    }
    let outputs = HostTensor::new(output.clone());
    attach([erase(rows)], output, move |upstream| {
        let mut gradients = values(upstream);
        let rows = gradients.chunks_exact_mut(channels).zip(outputs.chunks_exact(channels)).zip(factors);
        vectorised!(for ((gradient, output), factor) in rows {
            let along = dot(gradient, output);
            gradient
                .iter_mut()
                .zip(output)
                .for_each(|(value, output)| *value = (*value - along * output) * factor);
        });
        [Some(erase(upload(gradients, shape, &device)))]
    })
}

/// The exponential of each of `[N, C]`, which lie within ±30.
pub(crate) fn exp(exponents: Tensor<2>) -> Tensor<2> {
    let device = exponents.device().without_autodiff();
    let (shape, tracked) = (exponents.dims(), exponents.is_autodiff().then(|| exponents.clone()));
    let mut powers = values(exponents);
    vectorised!(powers.iter_mut().for_each(|value| *value = activation::exp(*value)));
    let output = upload(powers, shape, &device);
    let Some(input) = tracked else { return output };
    attach([erase(input)], output.clone(), move |upstream| [Some(erase(upstream * output))])
}

/// With a sum for each lane, since the compiler may not reorder one.
#[inline(always)]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut sums = [0.0; 8];
    for (a, b) in a.chunks(8).zip(b.chunks(8)) {
        sums.iter_mut().zip(a.iter().zip(b)).for_each(|(sum, (a, b))| *sum += a * b);
    }
    sums.iter().sum()
}
