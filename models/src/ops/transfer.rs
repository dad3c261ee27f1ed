//! Copies between the host and the device.

use burn::prelude::*;

use super::backend::{flex, into_values, is_cpu};
use super::kernels::cat;

/// Sends values in row-major order to the device.
pub fn upload<const D: usize>(values: Vec<f32>, shape: [usize; D], device: &Device) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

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
    upload(bytes.into_iter().map(|byte| f32::from(byte) * scale).collect(), shape, device)
}

/// Sends points to the device as `[points, 2]`.
pub fn points(points: &[[f32; 2]], device: &Device) -> Tensor<2> {
    upload(points.as_flattened().to_vec(), [points.len(), 2], device)
}

/// Sends indices to the device.
pub fn indices(indices: impl IntoIterator<Item = usize>, device: &Device) -> Tensor<1, Int> {
    let values: Vec<i32> = indices.into_iter().map(|index| index as i32).collect();
    Tensor::from_data(values.as_slice(), device)
}

/// Reads a tensor back from the device, in row-major order.
pub fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    into_values(tensor)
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
