//! An LSTM over whole sequences, as one operation of Burn's graph. It packs the recurrent weights once.

use burn::prelude::*;
use rayon::prelude::*;

use super::lstm::{backward_row, forward_row};
use crate::backend::{HostTensor, attach, erase};
use crate::cpu::simd::vectorised;
use crate::product::cpu::matrix::{Matrix, offsets};
use crate::product::cpu::multiply::product;
use crate::product::cpu::packed::Packed;
use crate::product::cpu::tile::Addend;
use crate::product::cpu::tile::TILE_ROWS;
use crate::transfer::{upload, values};

/// The hidden state after each step of `B` sequences, whose `T` rows are consecutive.
///
/// # Shapes
/// - input_gates: `[B × T, 4 × hidden]`, the part of the pre-activations that the state does not change
/// - weight: `[hidden, 4 × hidden]`
/// - starts: `[B × T]`, true where the state is 0 before the step
/// - state: the hidden state and the cell, each `[B, hidden]`
pub(crate) fn lstm_sequences(
    input_gates: Tensor<2>,
    weight: Tensor<2>,
    starts: &[bool],
    state: [Tensor<2>; 2],
) -> Tensor<2> {
    let [batch, size] = state[0].dims();
    let rows = starts.len();
    let steps = rows / batch;
    let device = weight.device().without_autodiff();
    let weights = HostTensor::new(weight.clone());
    let [hidden, cell] = state.map(|part| values(part.without_autodiff()));
    let per_band = batch.div_ceil(rayon::current_num_threads()).max(TILE_ROWS);

    let mut gates = values(input_gates.clone().without_autodiff());
    let mut output = vec![0.0; rows * size];
    let packed = Packed::new(&Matrix::dense(&weights, 4 * size));
    let bands: Vec<Band> = (
        gates.par_chunks_mut(per_band * steps * 4 * size),
        output.par_chunks_mut(per_band * steps * size),
        starts.par_chunks(per_band * steps),
        hidden.par_chunks(per_band * size),
        cell.par_chunks(per_band * size),
    )
        .into_par_iter()
        .map(|(gates, output, starts, hidden, cell)| {
            let mut band = Band::new(starts, steps, size);
            band.forward(&packed, gates, output, hidden.to_vec(), cell.to_vec());
            band
        })
        .collect();
    let output = upload(output, [rows, size], &device);
    if !weight.is_autodiff() {
        return output;
    }

    attach([erase(input_gates), erase(weight)], output, move |upstream| {
        let upstream = HostTensor::new(upstream);
        let packed = Packed::new(&Matrix::dense(&weights, 4 * size).transposed());
        let mut d_gates = gates;
        (
            &bands,
            d_gates.par_chunks_mut(per_band * steps * 4 * size),
            upstream.par_chunks(per_band * steps * size),
        )
            .into_par_iter()
            .for_each(|(band, gates, upstream)| band.backward(&packed, gates, upstream));
        let hidden_before = bands.into_iter().map(|band| band.hidden_before).collect::<Vec<_>>().concat();
        let d_weight =
            product(&Matrix::dense(&hidden_before, size).transposed(), &Matrix::dense(&d_gates, 4 * size));
        [
            Some(erase(upload(d_gates, [rows, 4 * size], &device))),
            Some(erase(upload(d_weight, [size, 4 * size], &device))),
        ]
    })
}

/// The sequences that one thread takes through time, with the state before each of their steps.
struct Band {
    starts: Vec<bool>,
    steps: usize,
    size: usize,
    hidden_before: Vec<f32>,
    cell_before: Vec<f32>,
}

impl Band {
    fn new(starts: &[bool], steps: usize, size: usize) -> Self {
        let zeros = vec![0.0; starts.len() * size];
        Self { starts: starts.to_vec(), steps, size, hidden_before: zeros.clone(), cell_before: zeros }
    }

    /// The row of step `t` in each sequence.
    fn rows(&self, t: usize) -> impl Iterator<Item = usize> + use<> {
        (t..self.starts.len()).step_by(self.steps)
    }

    /// Leaves the activations in `gates`.
    fn forward(
        &mut self,
        weight: &Packed,
        gates: &mut [f32],
        output: &mut [f32],
        mut hidden: Vec<f32>,
        mut cell: Vec<f32>,
    ) {
        let size = self.size;
        for t in 0..self.steps {
            for ((row, hidden), cell) in self.rows(t).zip(hidden.chunks_mut(size)).zip(cell.chunks_mut(size))
            {
                if self.starts[row] {
                    hidden.fill(0.0);
                    cell.fill(0.0);
                }
                self.hidden_before[row * size..][..size].copy_from_slice(hidden);
                self.cell_before[row * size..][..size].copy_from_slice(cell);
            }
            let gate_rows = Vec::from_iter(self.rows(t).map(|row| row * 4 * size));
            weight.multiply(&Matrix::dense(&hidden, size), Addend::Output, gates, &gate_rows);
            for ((row, hidden), cell) in self.rows(t).zip(hidden.chunks_mut(size)).zip(cell.chunks_mut(size))
            {
                vectorised!(forward_row(&mut gates[row * 4 * size..][..4 * size], cell, hidden));
                output[row * size..][..size].copy_from_slice(hidden);
            }
        }
    }

    /// Turns the activations `gates` into the gradients of their pre-activations. `weight` is transposed.
    fn backward(&self, weight: &Packed, gates: &mut [f32], upstream: &[f32]) {
        let size = self.size;
        let batch = self.starts.len() / self.steps;
        let mut d_hidden = vec![0.0; batch * size];
        let mut d_cell = d_hidden.clone();
        for t in (0..self.steps).rev() {
            for ((row, d_hidden), d_cell) in
                self.rows(t).zip(d_hidden.chunks_mut(size)).zip(d_cell.chunks_mut(size))
            {
                if t + 1 < self.steps && self.starts[row + 1] {
                    d_hidden.fill(0.0);
                    d_cell.fill(0.0);
                }
                d_hidden.iter_mut().zip(&upstream[row * size..]).for_each(|(sum, gradient)| *sum += gradient);
                let cell_before = &self.cell_before[row * size..][..size];
                vectorised!(backward_row(
                    &mut gates[row * 4 * size..][..4 * size],
                    cell_before,
                    d_hidden,
                    d_cell
                ));
            }
            let gate_rows = self.rows(t).map(|row| row * 4 * size).collect();
            weight.multiply(
                &Matrix::new(gates, gate_rows, offsets(4 * size, 1)),
                Addend::Zero,
                &mut d_hidden,
                &offsets(batch, size),
            );
        }
    }
}
