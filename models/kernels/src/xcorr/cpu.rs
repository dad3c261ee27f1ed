//! Cross-correlation of each example's own filter with its own map.
//!
//! The sum `Σ response[p] · ⟨map at p, filter⟩` is linear in each of its three arrays. So its three
//! derivatives are all the operations, and all their gradients.

use burn::prelude::*;
use rayon::prelude::*;

use crate::backend::{HostTensor, attach, erase};
use crate::product::cpu::matrix::{Matrix, offsets};
use crate::product::cpu::packed::Packed;
use crate::product::cpu::tile::Addend;
use crate::shapes::XcorrShape;
use crate::transfer::upload;

/// One of the three arrays.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Operand {
    Map,
    Filter,
    Response,
}

/// The response of the filters `other`, or the maps' windows weighted by the response `other`.
pub(crate) fn xcorr(shape: XcorrShape, wanted: Operand, maps: Tensor<2>, other: Tensor<2>) -> Tensor<2> {
    let device = maps.device().without_autodiff();
    let map_values = HostTensor::new(maps.clone());
    let other_values = HostTensor::new(other.clone());
    let output = derivative(shape, wanted, &map_values, &other_values, &device);
    if !maps.is_autodiff() {
        return output;
    }
    attach([erase(maps), erase(other.autodiff())], output, move |upstream| {
        let upstream = HostTensor::new(upstream);
        let (other, filters, responses) = if wanted == Operand::Response {
            (Operand::Filter, &other_values, &upstream)
        } else {
            (Operand::Response, &upstream, &other_values)
        };
        let d_maps = derivative(shape, Operand::Map, filters, responses, &device);
        let d_other = derivative(shape, other, &map_values, &upstream, &device);
        [Some(erase(d_maps)), Some(erase(d_other))]
    })
}

/// The derivative by `wanted`, from the other two arrays in the order of [`Operand`].
fn derivative(
    shape: XcorrShape,
    wanted: Operand,
    first: &[f32],
    second: &[f32],
    device: &Device,
) -> Tensor<2> {
    let XcorrShape { side, filter, channels } = shape;
    let map_size = side * side * channels;
    let filter_size = filter * filter * channels;
    let response_size = shape.positions().pow(2);
    let [output_size, first_size, second_size] = match wanted {
        Operand::Map => [map_size, filter_size, response_size],
        Operand::Filter => [filter_size, map_size, response_size],
        Operand::Response => [response_size, map_size, filter_size],
    };
    let batch = first.len() / first_size;
    let mut output = vec![0.0; batch * output_size];
    let examples =
        (output.par_chunks_mut(output_size), first.par_chunks(first_size), second.par_chunks(second_size));
    examples.into_par_iter().for_each(|(output, first, second)| match wanted {
        Operand::Response => respond(shape, first, second, output),
        _ => spread(shape, wanted, first, second, output),
    });
    upload(output, [batch, output_size], device)
}

/// One product of every cell with every tap of the filter. A position then sums its own.
fn respond(shape: XcorrShape, map: &[f32], filter: &[f32], response: &mut [f32]) {
    let XcorrShape { side, channels, .. } = shape;
    let taps = shape.filter.pow(2);
    let mut products = vec![0.0; side * side * taps];
    let filter = Packed::new(&Matrix::dense(filter, channels).transposed());
    filter.multiply(&Matrix::dense(map, channels), Addend::Zero, &mut products, &offsets(side * side, taps));
    let window = Vec::from_iter(square(shape.filter, side).zip(0..).map(|(cell, tap)| cell * taps + tap));
    for (response, corner) in response.iter_mut().zip(square(shape.positions(), side)) {
        *response = window.iter().map(|offset| products[corner * taps + offset]).sum();
    }
}

/// Multiplies a filter or a map by the Toeplitz matrix of `response`, which has a row for each cell of the map and a
/// column for each tap. That gives the other of the two.
fn spread(shape: XcorrShape, wanted: Operand, factor: &[f32], response: &[f32], output: &mut [f32]) {
    let XcorrShape { side, filter, channels } = shape;
    let width = side + filter - 1;
    let margin = (filter - 1) * (width + 1);
    let mut padded = vec![0.0; width * width];
    square(shape.positions(), width).zip(response).for_each(|(cell, &value)| padded[margin + cell] = value);
    let taps = square(filter, width).map(|tap| margin - tap);
    let toeplitz = Matrix::new(&padded, square(side, width).collect(), taps.collect());
    let left = if wanted == Operand::Map { toeplitz } else { toeplitz.transposed() };
    Packed::new(&Matrix::dense(factor, channels)).multiply(
        &left,
        Addend::Zero,
        output,
        &offsets(left.rows().len(), channels),
    );
}

/// The offsets of a square's cells in a grid of `width`.
fn square(side: usize, width: usize) -> impl Iterator<Item = usize> {
    (0..side).flat_map(move |row| row * width..row * width + side)
}
