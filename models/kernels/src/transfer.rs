//! Copies between the host and the device.

use burn::prelude::*;

use crate::backend::into_values;
use crate::constants::upload_once;

/// Sends values in row-major order to the device.
pub fn upload<const D: usize>(values: Vec<f32>, shape: [usize; D], device: &Device) -> Tensor<D> {
    upload_once(|| Tensor::from_data(TensorData::new(values, shape), device))
}

/// Sends a matrix with so many `rows` to the device.
pub fn upload_rows(values: Vec<f32>, rows: usize, device: &Device) -> Tensor<2> {
    let columns = values.len() / rows;
    upload(values, [rows, columns], device)
}

/// Sends points to the device as `[points, 2]`.
pub fn points(points: &[[f32; 2]], device: &Device) -> Tensor<2> {
    upload(points.as_flattened().to_vec(), [points.len(), 2], device)
}

/// Sends indices to the device.
pub fn indices(indices: impl IntoIterator<Item = usize>, device: &Device) -> Tensor<1, Int> {
    let values: Vec<i32> = indices.into_iter().map(|index| index as i32).collect();
    upload_once(|| Tensor::from_data(values.as_slice(), device))
}

/// Reads a tensor back from the device, in row-major order.
pub fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    into_values(tensor)
}
