//! An LSTM's gates: for one row, and as an operation of Burn's graph.

use burn::prelude::*;
use rayon::prelude::*;

use super::activation::{sigmoid, tanh};
use super::simd::vectorised;
use crate::ops::backend::{HostTensor, attach, erase};
use crate::ops::transfer::{upload, values};

/// The hidden state and the cell after a step, from the pre-activations `[B, 4 × hidden]` and the cell before it.
pub(crate) fn lstm(gates: Tensor<2>, cell: Tensor<2>) -> [Tensor<2>; 2] {
    let [batch, size] = cell.dims();
    let device = cell.device().without_autodiff();
    let cell_before = HostTensor::new(cell.clone());
    let mut activations = values(gates.clone().without_autodiff());

    // An operation has one output, so each row holds the hidden state and then the cell.
    let mut output = vec![0.0; batch * 2 * size];
    let rows =
        (output.par_chunks_mut(2 * size), activations.par_chunks_mut(4 * size), cell_before.par_chunks(size));
    rows.into_par_iter().with_min_len(16).for_each(|(output, gates, cell_before)| {
        let (hidden, cell) = output.split_at_mut(size);
        cell.copy_from_slice(cell_before);
        vectorised!(forward_row(gates, cell, hidden));
    });
    let mut output = upload(output, [batch, 2 * size], &device);
    if gates.is_autodiff() {
        output = attach([erase(gates), erase(cell.autodiff())], output, move |upstream| {
            let upstream = HostTensor::new(upstream);
            let mut d_gates = activations;
            let mut d_cell = vec![0.0; batch * size];
            let gradients = (d_gates.par_chunks_mut(4 * size), d_cell.par_chunks_mut(size));
            let rows = (gradients, cell_before.par_chunks(size), upstream.par_chunks(2 * size));
            rows.into_par_iter().with_min_len(16).for_each(|((gates, d_cell), cell_before, upstream)| {
                d_cell.copy_from_slice(&upstream[size..]);
                vectorised!(backward_row(gates, cell_before, &upstream[..size], d_cell));
            });
            let d_gates = upload(d_gates, [batch, 4 * size], &device);
            let d_cell = upload(d_cell, [batch, size], &device);
            [Some(erase(d_gates)), Some(erase(d_cell))]
        });
    }
    [output.clone().narrow(1, 0, size), output.narrow(1, size, size)]
}

/// Turns the pre-activations `gates` into activations, updates `cell`, and writes `hidden`.
#[inline(always)]
pub(super) fn forward_row(gates: &mut [f32], cell: &mut [f32], hidden: &mut [f32]) {
    let [input, forget, candidate, output] = split_gates(gates);
    for gate in [&mut *input, &mut *forget, &mut *output] {
        for value in gate {
            *value = sigmoid(*value);
        }
    }
    for (((cell, candidate), input), forget) in cell.iter_mut().zip(candidate).zip(input).zip(forget) {
        *candidate = tanh(*candidate);
        *cell = *forget * *cell + *input * *candidate;
    }
    for ((hidden, cell), output) in hidden.iter_mut().zip(cell).zip(output) {
        *hidden = *output * tanh(*cell);
    }
}

/// Turns the activations `gates` into the gradients of their pre-activations, and takes `d_cell` a step back.
#[inline(always)]
pub(super) fn backward_row(gates: &mut [f32], cell_before: &[f32], d_hidden: &[f32], d_cell: &mut [f32]) {
    let [input, forget, candidate, output] = split_gates(gates);
    let gates = input.iter_mut().zip(forget).zip(candidate).zip(output);
    let states = cell_before.iter().zip(d_hidden).zip(d_cell);
    for ((((i, f), g), o), ((&c_before, &d_h), d_cell)) in gates.zip(states) {
        let tanh_c = tanh(*f * c_before + *i * *g);
        let d_c = *d_cell + d_h * *o * (1.0 - tanh_c * tanh_c);
        let d_i = d_c * *g * *i * (1.0 - *i);
        let d_g = d_c * *i * (1.0 - *g * *g);
        *d_cell = d_c * *f;
        *i = d_i;
        *g = d_g;
        *f *= d_c * c_before * (1.0 - *f);
        *o *= d_h * tanh_c * (1.0 - *o);
    }
}

/// A row's input, forget, candidate and output gates.
#[inline(always)]
fn split_gates(gates: &mut [f32]) -> [&mut [f32]; 4] {
    let size = gates.len() / 4;
    let (input, rest) = gates.split_at_mut(size);
    let (forget, rest) = rest.split_at_mut(size);
    let (candidate, output) = rest.split_at_mut(size);
    [input, forget, candidate, &mut output[..size]]
}
