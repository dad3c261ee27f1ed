//! Operations on the rows of a matrix, in which Burn's own would take many launches or few threads.

use burn::prelude::*;

use crate::backend::{attach, erase, tracked};
use crate::choice::takes_kernels;
use crate::concat::cat;
use crate::linear::scaled_product;
use crate::program::RowTracer;
use crate::transfer::indices;

/// Gives each row of `[N, C]` about unit length, unless its square is below `floor`.
pub fn normalise(rows: Tensor<2>, floor: f32) -> Tensor<2> {
    let tracer = RowTracer::default();
    let row = tracer.vector(rows);
    tracer.output(row * (1.0 / (row.square().sum() + floor).sqrt()))
}

/// The exponential of each number.
pub fn exp(exponents: Tensor<3>) -> Tensor<3> {
    let shape = exponents.dims();
    let tracer = RowTracer::default();
    tracer.output(tracer.vector(exponents.flatten(0, 1)).exp()).reshape(shape)
}

/// The mean of all its numbers. On a GPU, `Tensor::mean` would leave them all to one thread.
pub fn mean<const D: usize>(tensor: Tensor<D>) -> Tensor<1> {
    let rows = tensor.dims()[0];
    let matrix = tensor.reshape([rows as i32, -1]);
    let tracer = RowTracer::default();
    tracer.mean(tracer.vector(matrix))
}

/// The mean of all rows, as one row. `Tensor::mean_dim` would leave each column to one thread.
pub fn mean_row(matrix: Tensor<2>) -> Tensor<2> {
    let [rows, _] = matrix.dims();
    scaled_product(1.0 / rows as f32, Tensor::ones([1, rows], &matrix.device()), matrix, None)
}

/// The `rows` of each of some equally high matrices. No row may be named twice.
///
/// So the gradient is a selection too. That of `Tensor::select` has each thread of a GPU walk all the rows.
pub fn select_rows(
    rows: &[usize],
    height: usize,
    device: &Device,
) -> impl Fn(Tensor<2>) -> Tensor<2> + use<> {
    // A row that is left out takes the zeros that follow the gradient.
    let mut places = vec![rows.len(); height];
    for (place, &row) in rows.iter().enumerate() {
        assert_eq!(places[row], rows.len(), "row {row} is named twice");
        places[row] = place;
    }
    let device = device.clone().without_autodiff();
    let [rows, places] = [rows, &places].map(|list| indices(list.iter().copied(), &device));
    move |matrix| {
        let Some(parent) = tracked(&matrix).filter(|_| takes_kernels(&matrix)) else {
            return matrix.select(0, rows.clone());
        };
        let places = places.clone();
        attach([parent], matrix.without_autodiff().select(0, rows.clone()), move |upstream| {
            let zeros = Tensor::zeros([1, upstream.dims()[1]], &upstream.device());
            [Some(erase(cat(vec![upstream, zeros], 0).select(0, places)))]
        })
    }
}
