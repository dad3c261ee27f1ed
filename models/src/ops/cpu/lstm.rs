//! An LSTM's gates as one operation, for networks that go a step at a time.

use burn::prelude::*;
use rayon::prelude::*;

use super::{ram_backward, ram_forward, tensor, vectorised};
use crate::nn::RnnState;
use crate::ops::backend::{Host, attach, erase};
use crate::ops::transfer::values;

/// The memory after a step, from the pre-activations `[batch, 4 × hidden]` and the cell before it.
pub(crate) fn lstm(gates: Tensor<2>, cell: Tensor<2>) -> RnnState {
    let ([batch, size], device) = (cell.dims(), cell.device().without_autodiff());
    let (mut active, before) = (values(gates.clone().without_autodiff()), Host::new(cell.clone()));
    let mut both = vec![0.0; batch * 2 * size];
    let rows = (both.par_chunks_mut(2 * size), active.par_chunks_mut(4 * size), before.par_chunks(size));
    rows.into_par_iter().with_min_len(16).for_each(|(both, gates, before)| {
        let (state, cell) = both.split_at_mut(size);
        cell.copy_from_slice(before);
        vectorised!(ram_forward::lstm(gates, cell, state));
    });
    let mut both = tensor(both, [batch, 2 * size], &device);
    if gates.is_autodiff() {
        both = attach([erase(gates), erase(cell.autodiff())], both, move |upstream| {
            let (upstream, mut d_cell) = (Host::new(upstream), vec![0.0; batch * size]);
            let outputs = (active.par_chunks_mut(4 * size), d_cell.par_chunks_mut(size));
            let rows = (outputs, before.par_chunks(size), upstream.par_chunks(2 * size));
            rows.into_par_iter().with_min_len(16).for_each(|((gates, d_cell), before, upstream)| {
                d_cell.copy_from_slice(&upstream[size..]);
                vectorised!(ram_backward::lstm(gates, before, &upstream[..size], d_cell));
            });
            [(active, 4 * size), (d_cell, size)]
                .map(|(values, width)| Some(erase(tensor(values, [batch, width], &device))))
        });
    }
    RnnState { hidden: both.clone().narrow(1, 0, size), cell: both.narrow(1, size, size) }
}
