//! Transposes matrices in memory, several times as fast as Burn does.

use burn::prelude::*;
use rayon::prelude::*;

use super::matrix::Matrix;
use super::packing::pack;
use crate::backend::{HostTensor, attach, erase};
use crate::cpu::memory::MIN_PARALLEL_VALUES;
use crate::transfer::upload;

/// Each row of `matrices` holds one with so many `columns`, and each row of the result its transpose.
pub(crate) fn transpose_each(matrices: Tensor<2>, columns: usize) -> Tensor<2> {
    let shape @ [_, size] = matrices.dims();
    let values = transposed(&HostTensor::new(matrices.clone()), [size / columns, columns]);
    let output = upload(values, shape, &matrices.device().without_autodiff());
    if !matrices.is_autodiff() {
        return output;
    }
    attach([erase(matrices)], output, move |upstream| [Some(erase(transpose_each(upstream, size / columns)))])
}

/// The transposes of matrices that lie one after another.
pub(crate) fn transposed(values: &[f32], [rows, columns]: [usize; 2]) -> Vec<f32> {
    let mut result = vec![0.0; values.len()];
    let size = rows * columns;
    let matrices = values.par_chunks(size).zip(result.par_chunks_mut(size));
    matrices.with_min_len(MIN_PARALLEL_VALUES.div_ceil(size)).for_each(|(from, to)| {
        pack(&Matrix::dense(from, columns).transposed(), 0..columns, 0..rows, rows, to);
    });
    result
}
