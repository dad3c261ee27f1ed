//! Cross-correlation of each example's own filter with its own map.
//!
//! The sum `Σ response[p] · ⟨map at p, filter⟩` is linear in each of its three arrays. So its three
//! derivatives are all the operations, and all their gradients.

use burn::prelude::*;
use rayon::prelude::*;

use super::simd::vectorised;
use crate::ops::backend::{HostTensor, attach, erase};
use crate::ops::shapes::XcorrShape;
use crate::ops::transfer::upload;

const LANES: usize = 16;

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
    let positions = shape.positions();
    let line_size = shape.filter * shape.channels;
    let map_size = shape.side.pow(2) * shape.channels;
    let filter_size = shape.filter * line_size;
    let response_size = positions * positions;
    let [output_size, first_size, second_size] = match wanted {
        Operand::Map => [map_size, filter_size, response_size],
        Operand::Filter => [filter_size, map_size, response_size],
        Operand::Response => [response_size, map_size, filter_size],
    };
    let batch = first.len() / first_size;
    let mut output = vec![0.0; batch * output_size];
    let examples =
        (output.par_chunks_mut(output_size), first.par_chunks(first_size), second.par_chunks(second_size));
    examples.into_par_iter().for_each(|(output, first, second)| {
        vectorised!(for position in 0..response_size {
            let mut sums = [0.0; LANES];
            for line in 0..shape.filter {
                let start =
                    ((position / positions + line) * shape.side + position % positions) * shape.channels;
                let in_map = start..start + line_size;
                let in_filter = line * line_size..(line + 1) * line_size;
                match wanted {
                    Operand::Map => add_scaled(&mut output[in_map], &first[in_filter], second[position]),
                    Operand::Filter => add_scaled(&mut output[in_filter], &first[in_map], second[position]),
                    Operand::Response => add_products(&mut sums, &first[in_map], &second[in_filter]),
                }
            }
            if wanted == Operand::Response {
                output[position] = sums.iter().sum();
            }
        })
    });
    upload(output, [batch, output_size], device)
}

#[inline(always)]
fn add_scaled(sums: &mut [f32], values: &[f32], factor: f32) {
    let (sums, sums_tail) = sums.as_chunks_mut::<LANES>();
    let (values, values_tail) = values.as_chunks::<LANES>();
    for (sums, values) in sums.iter_mut().zip(values) {
        *sums = std::array::from_fn(|lane| sums[lane] + factor * values[lane]);
    }
    sums_tail.iter_mut().zip(values_tail).for_each(|(sum, value)| *sum += factor * value);
}

#[inline(always)]
fn add_products(sums: &mut [f32; LANES], a: &[f32], b: &[f32]) {
    let (a, a_tail) = a.as_chunks::<LANES>();
    let (b, b_tail) = b.as_chunks::<LANES>();
    for (a, b) in a.iter().zip(b) {
        *sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    a_tail.iter().zip(b_tail).for_each(|(a, b)| sums[0] += a * b);
}
