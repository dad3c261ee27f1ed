//! Pads maps whose channels are last, with the backward pass.

use burn::prelude::*;

use crate::backend::{HostTensor, attach, erase};
use crate::transfer::upload;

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
