//! Copies between the host and the device that a GPU's kernels make smaller or fewer.

use burn::prelude::*;

use super::backend::{flex, is_cpu};
use super::cpu;
use super::operations::cat;
use super::transfer::{upload, values};

/// Sends bytes to the device, where each becomes itself times `scale`.
pub fn upload_bytes<const D: usize>(
    bytes: Vec<u8>,
    scale: f32,
    shape: [usize; D],
    device: &Device,
) -> Tensor<D> {
    assert_eq!(bytes.len(), shape.iter().product::<usize>(), "there is a byte for each value");
    #[cfg(feature = "wgpu")]
    if super::backend::is_gpu(device) {
        return super::gpu::upload_bytes(bytes, scale, shape, device);
    }
    upload(cpu::widen(&bytes, scale), shape, device)
}

/// Moves `matrices` to the CPU in one read-back. They have equally many rows, or else one.
pub(crate) fn to_host(matrices: Vec<&mut Tensor<2>>) {
    if is_cpu(&matrices[0].device()) {
        return;
    }
    let height = matrices.iter().map(|matrix| matrix.dims()[0]).fold(1, usize::max);
    let parts = matrices.iter().map(|matrix| (**matrix).clone().expand([height, matrix.dims()[1]]));
    let joined = cat(parts.collect(), 1);
    let joined = upload(values(joined.clone()), joined.dims(), &flex());
    let mut first = 0;
    for matrix in matrices {
        let [rows, columns] = matrix.dims();
        *matrix = joined.clone().slice([0..rows, first..first + columns]);
        first += columns;
    }
}
