//! The backward pass of played episodes.
//!
//! No gradient passes through a gaze, so only the core's recurrence goes step by step.
//! Everything else is a product over all rows at once.

use std::ops::Range;

use burn::prelude::*;
use rayon::prelude::*;

use super::activation::{quarters, relu_backward, tanh};
use super::matrix::Matrix;
use super::product::{Packed, column_sums, product};
use super::ram_forward::Tape;
use super::row_buffer::{Group, Part, RowBuffer};
use super::{tensor, vectorised};
use crate::nn::CellKind;
use crate::ops::{Affine, Sizes};

/// The gradients of the patch, gaze, mix and core layers, from that of the states.
pub(super) fn gradients(
    tape: Tape,
    mix: &[f32],
    core: &[f32],
    upstream: &[f32],
    device: &Device,
) -> [Affine; 4] {
    let Tape { sizes, groups, seen, joined, core_input, mut gates, cells } = tape;
    let rows = upstream.len() / sizes.hidden;
    let (from_glimpse, from_state) = core.split_at(sizes.glimpse * sizes.gates);
    let transposed = |weight, width| Packed::new(&Matrix::dense(weight, width).transposed());
    let (to_glimpse, to_state) = (transposed(from_glimpse, sizes.gates), transposed(from_state, sizes.gates));
    let to_joined = transposed(mix, sizes.glimpse);

    // Each gate's gradient takes the place of its activation.
    let (mut d_glimpse, mut d_joined) =
        (RowBuffer::new(rows, sizes.glimpse), RowBuffer::new(rows, sizes.joined));
    let mut rest = [gates.whole(), d_glimpse.whole(), d_joined.whole()];
    let jobs: Vec<_> =
        groups.iter().map(|group| (group, rest.each_mut().map(|sheet| sheet.take(group.rows())))).collect();
    jobs.into_par_iter().for_each(|(group, [mut d_gates, mut d_glimpse, mut d_joined])| {
        vectorised!({
            recur(sizes, group, &mut d_gates, &cells, &to_state, upstream);
            through_relu(group, (&d_gates, sizes.gates), &to_glimpse, &core_input, &mut d_glimpse);
            through_relu(group, (&d_glimpse, sizes.glimpse), &to_joined, &joined, &mut d_joined);
        })
    });

    let all: Vec<usize> = (0..rows).collect();
    let layer = |input: &RowBuffer, inputs: Range<usize>, d_output: &RowBuffer, outputs: Range<usize>| {
        let shape = [inputs.len(), outputs.len()];
        let d_output = d_output.matrix(&all, outputs);
        Affine {
            weight: tensor(product(&input.matrix(&all, inputs).transposed(), &d_output, None), shape, device),
            bias: tensor(column_sums(&d_output), [shape[1]], device),
        }
    };
    [
        layer(&seen, 0..sizes.seen, &d_joined, 0..sizes.patch_units),
        layer(&seen, sizes.seen..sizes.seen + 2, &d_joined, sizes.patch_units..sizes.joined),
        layer(&joined, 0..sizes.joined, &d_glimpse, 0..sizes.glimpse),
        layer(&core_input, 0..sizes.glimpse + sizes.hidden, &gates, 0..sizes.gates),
    ]
}

/// Walks back through time, and turns `gates` into the gradients of their pre-activations.
#[inline(always)]
fn recur(
    sizes: Sizes,
    group: &Group,
    gates: &mut Part,
    cells: &RowBuffer,
    to_state: &Packed,
    upstream: &[f32],
) {
    let [mut d_state, mut d_cell] = [(); 2].map(|()| RowBuffer::new(group.episodes.len(), sizes.hidden));
    for t in (0..group.steps()).rev() {
        let (active, rows) = group.active(t);
        for (&e, &row) in active.iter().zip(&rows) {
            let (d_state, gates) = (d_state.row_mut(e), gates.row_mut(row));
            for (sum, from_loss) in
                d_state.iter_mut().zip(&upstream[(group.first_row + row) * sizes.hidden..])
            {
                *sum += from_loss;
            }
            match sizes.core {
                CellKind::Rnn => {
                    relu_backward(d_state, gates);
                    gates.copy_from_slice(d_state);
                }
                CellKind::Lstm => lstm(gates, cells.row(group.first_row + row), d_state, d_cell.row_mut(e)),
            }
            d_state.fill(0.0);
        }
        if t > 0 {
            d_state.accumulate(&active, 0, &gates.matrix(&rows, 0..sizes.gates), to_state);
        }
    }
}

#[inline(always)]
pub(super) fn lstm(gates: &mut [f32], cell_before: &[f32], d_state: &[f32], d_cell: &mut [f32]) {
    let [input, forget, candidate, output] = quarters(gates);
    let units = input.iter_mut().zip(forget).zip(candidate).zip(output);
    for ((((i, f), g), o), ((&before, &d_state), d_cell)) in
        units.zip(cell_before.iter().zip(d_state).zip(d_cell))
    {
        let squashed = tanh(*f * before + *i * *g);
        let d = *d_cell + d_state * *o * (1.0 - squashed * squashed);
        *d_cell = d * *f;
        (*i, *g) = (d * *g * *i * (1.0 - *i), d * *i * (1.0 - *g * *g));
        *f *= d * before * (1.0 - *f);
        *o *= d_state * squashed * (1.0 - *o);
    }
}

/// Carries a gradient back through a layer, and through the ReLU that gave the layer's `input`.
#[inline(always)]
fn through_relu(
    group: &Group,
    (d_output, width): (&Part, usize),
    weight: &Packed,
    input: &RowBuffer,
    d_input: &mut Part,
) {
    let rows: Vec<usize> = (0..group.rows()).collect();
    d_input.accumulate(&rows, 0, &d_output.matrix(&rows, 0..width), weight);
    for row in rows {
        relu_backward(d_input.row_mut(row), input.row(group.first_row + row));
    }
}
