//! An LSTM's gates for one row, in the kernels that go through time.

use crate::cpu::activation::{sigmoid, tanh};

/// Turns the pre-activations `gates` into activations, updates `cell`, and writes `hidden`.
#[inline(always)]
pub(crate) fn forward_row(gates: &mut [f32], cell: &mut [f32], hidden: &mut [f32]) {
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
pub(crate) fn backward_row(gates: &mut [f32], cell_before: &[f32], d_hidden: &[f32], d_cell: &mut [f32]) {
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
