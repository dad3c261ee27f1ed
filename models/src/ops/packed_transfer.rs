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
    upload_widened(bytes, [scale], [0.0], shape, device)
}

/// Sends `[B, H, W, 3]` bytes. Each becomes a value from 0 to 1, less the `mean` of its colour and over its `std`.
pub fn upload_rgb(
    bytes: Vec<u8>,
    mean: [f32; 3],
    std: [f32; 3],
    [batch, height, width]: [usize; 3],
    device: &Device,
) -> Tensor<4> {
    let gains = std.map(|std| 1.0 / (255.0 * std));
    let offsets = [0, 1, 2].map(|colour| mean[colour] / std[colour]);
    upload_widened(bytes, gains, offsets, [batch, height, width, 3], device)
}

fn upload_widened<const C: usize, const D: usize>(
    bytes: Vec<u8>,
    gains: [f32; C],
    offsets: [f32; C],
    shape: [usize; D],
    device: &Device,
) -> Tensor<D> {
    assert_eq!(bytes.len(), shape.iter().product::<usize>(), "there is a byte for each value");
    #[cfg(feature = "wgpu")]
    if super::backend::is_gpu(device) {
        return super::gpu::upload_bytes(bytes, gains, offsets, shape, device);
    }
    upload(cpu::widen(&bytes, gains, offsets), shape, device)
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
