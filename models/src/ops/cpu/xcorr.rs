//! Sliding each example's own filter over its own map.
//!
//! The sum `Σ score[p] · ⟨map at p, filter⟩` is linear in each of its three arrays. So its three
//! derivatives are all the operations, and all their gradients.

use burn::prelude::*;
use rayon::prelude::*;

use super::{tensor, vectorised};
use crate::ops::backend::{Host, attach, erase};
use crate::ops::xcorr::Grid;

const LANES: usize = 16;

/// One of the three arrays.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    Map,
    Filter,
    Scores,
}

/// The filters' scores on the maps, or the maps' windows weighted by scores, whichever `other` is not.
pub(crate) fn scan(grid: Grid, wanted: Part, maps: Tensor<2>, other: Tensor<2>) -> Tensor<2> {
    let (device, map_values, values) = (maps.device(), Host::new(maps.clone()), Host::new(other.clone()));
    let plain = device.without_autodiff();
    let output = derivative(grid, wanted, &map_values, &values, &plain);
    if !maps.is_autodiff() {
        return output;
    }
    attach([erase(maps), erase(other.autodiff())], output, move |upstream| {
        let upstream = Host::new(upstream);
        let (given, filters, scores) = if wanted == Part::Scores {
            (Part::Filter, &values, &upstream)
        } else {
            (Part::Scores, &upstream, &values)
        };
        [
            derivative(grid, Part::Map, filters, scores, &plain),
            derivative(grid, given, &map_values, &upstream, &plain),
        ]
        .map(|gradient| Some(erase(gradient)))
    })
}

/// The derivative by `wanted`, from the other two arrays in the order of [`Part`].
fn derivative(grid: Grid, wanted: Part, first: &[f32], second: &[f32], device: &Device) -> Tensor<2> {
    let (places, row) = (grid.places(), grid.filter * grid.channels);
    let [map, filter, scores] = [grid.side.pow(2) * grid.channels, grid.filter * row, places * places];
    let [output, a, b] = match wanted {
        Part::Map => [map, filter, scores],
        Part::Filter => [filter, map, scores],
        Part::Scores => [scores, map, filter],
    };
    let rows = first.len() / a;
    let mut result = vec![0.0; rows * output];
    (result.par_chunks_mut(output), first.par_chunks(a), second.par_chunks(b)).into_par_iter().for_each(
        |(out, a, b)| {
            vectorised!(for place in 0..scores {
                let start =
                    |line: usize| ((place / places + line) * grid.side + place % places) * grid.channels;
                let mut sums = [0.0; LANES];
                for line in 0..grid.filter {
                    let (in_map, in_filter) = (start(line)..start(line) + row, line * row..(line + 1) * row);
                    match wanted {
                        Part::Map => add_scaled(&mut out[in_map], &a[in_filter], b[place]),
                        Part::Filter => add_scaled(&mut out[in_filter], &a[in_map], b[place]),
                        Part::Scores => add_products(&mut sums, &a[in_map], &b[in_filter]),
                    }
                }
                if wanted == Part::Scores {
                    out[place] = sums.iter().sum();
                }
            })
        },
    );
    tensor(result, [rows, output], device)
}

#[inline(always)]
fn add_scaled(sums: &mut [f32], values: &[f32], factor: f32) {
    let ((sums, last_sums), (values, last)) = (sums.as_chunks_mut::<LANES>(), values.as_chunks::<LANES>());
    for (sums, values) in sums.iter_mut().zip(values) {
        *sums = std::array::from_fn(|lane| sums[lane] + factor * values[lane]);
    }
    last_sums.iter_mut().zip(last).for_each(|(sum, value)| *sum += factor * value);
}

#[inline(always)]
fn add_products(sums: &mut [f32; LANES], a: &[f32], b: &[f32]) {
    let ((a, last_a), (b, last_b)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    for (a, b) in a.iter().zip(b) {
        *sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    last_a.iter().zip(last_b).for_each(|(a, b)| sums[0] += a * b);
}
