//! The backward pass of played episodes.
//!
//! No gradient passes through a gaze, so only the core's recurrence goes step by step.
//! Everything else is a product over all rows at once.

use std::ops::Range;

use burn::prelude::*;
use rayon::prelude::*;

use super::forward::Tape;
use super::row_buffer::{EpisodeGroup, RowBuffer, RowsMut};
use crate::cpu::activation::relu_backward;
use crate::cpu::simd::vectorised;
use crate::product::cpu::matrix::Matrix;
use crate::product::cpu::multiply::parameter_gradients;
use crate::product::cpu::packed::Packed;
use crate::product::cpu::tile::Addend;
use crate::rnn::cpu::lstm;
use crate::shapes::RamShape;
use crate::transfer::upload;
use crate::weights::LinearParams;

/// The gradients of the patch, gaze, mix and core layers, from that of the states.
pub(crate) fn gradients(
    tape: Tape,
    mix: &[f32],
    core: &[f32],
    upstream: &[f32],
    device: &Device,
) -> [LinearParams; 4] {
    let Tape { shape, groups, patches, concat, core_input, mut gates, cells } = tape;
    let rows = upstream.len() / shape.hidden;
    let (from_glimpse, from_hidden) = core.split_at(shape.glimpse * shape.gates);
    let transposed = |weight, width| Packed::new(&Matrix::dense(weight, width).transposed());
    let to_glimpse = transposed(from_glimpse, shape.gates);
    let to_hidden = transposed(from_hidden, shape.gates);
    let to_concat = transposed(mix, shape.glimpse);

    let [mut d_glimpse, mut d_concat] =
        [shape.glimpse, shape.concat].map(|width| RowBuffer::zeros(rows, width));
    // Each gate's gradient takes the place of its activation.
    let mut rest = [gates.rows_mut(), d_glimpse.rows_mut(), d_concat.rows_mut()];
    let jobs: Vec<_> =
        groups.iter().map(|group| (group, rest.each_mut().map(|buffer| buffer.take(group.rows())))).collect();
    jobs.into_par_iter().for_each(|(group, [mut d_gates, mut d_glimpse, mut d_concat])| {
        vectorised!({
            bptt(shape, group, &mut d_gates, &cells, &to_hidden, upstream);
            through_relu(group, (&d_gates, shape.gates), &to_glimpse, &core_input, &mut d_glimpse);
            through_relu(group, (&d_glimpse, shape.glimpse), &to_concat, &concat, &mut d_concat);
        })
    });

    let all: Vec<usize> = (0..rows).collect();
    let layer = |(input, inputs, d_output, outputs): (&RowBuffer, Range<usize>, &RowBuffer, Range<usize>)| {
        let dims = [inputs.len(), outputs.len()];
        let (weight, bias) =
            parameter_gradients(&input.matrix(&all, inputs).transposed(), &d_output.matrix(&all, outputs));
        LinearParams { weight: upload(weight, dims, device), bias: upload(bias, [dims[1]], device) }
    };
    let layers = [
        (&patches, 0..shape.patches, &d_concat, 0..shape.patch_units),
        (&patches, shape.patches..shape.patches + 2, &d_concat, shape.patch_units..shape.concat),
        (&concat, 0..shape.concat, &d_glimpse, 0..shape.glimpse),
        (&core_input, 0..shape.glimpse + shape.hidden, &gates, 0..shape.gates),
    ];
    layers.map(layer)
}

/// Back-propagation through time. It turns `gates` into the gradients of their pre-activations.
#[inline(always)]
fn bptt(
    shape: RamShape,
    group: &EpisodeGroup,
    gates: &mut RowsMut,
    cells: &RowBuffer,
    to_hidden: &Packed,
    upstream: &[f32],
) {
    let [mut d_hidden, mut d_cell] = [(); 2].map(|()| RowBuffer::zeros(group.episodes.len(), shape.hidden));
    for t in (0..group.steps()).rev() {
        let (active, rows) = group.active(t);
        for (&e, &row) in active.iter().zip(&rows) {
            let d_hidden = d_hidden.row_mut(e);
            let gates = gates.row_mut(row);
            for (sum, from_loss) in
                d_hidden.iter_mut().zip(&upstream[(group.first_row + row) * shape.hidden..])
            {
                *sum += from_loss;
            }
            if shape.lstm {
                lstm::backward_row(gates, cells.row(group.first_row + row), d_hidden, d_cell.row_mut(e));
            } else {
                relu_backward(d_hidden, gates);
                gates.copy_from_slice(d_hidden);
            }
        }
        if t > 0 {
            d_hidden.write_product(&active, 0, &gates.matrix(&rows, 0..shape.gates), to_hidden, Addend::Zero);
        }
    }
}

/// Carries a gradient back through a layer, and through the ReLU that gave the layer's `input`.
#[inline(always)]
fn through_relu(
    group: &EpisodeGroup,
    (d_output, width): (&RowsMut, usize),
    weight: &Packed,
    input: &RowBuffer,
    d_input: &mut RowsMut,
) {
    let rows: Vec<usize> = (0..group.rows()).collect();
    d_input.write_product(&rows, 0, &d_output.matrix(&rows, 0..width), weight, Addend::Zero);
    for row in rows {
        relu_backward(d_input.row_mut(row), input.row(group.first_row + row));
    }
}
