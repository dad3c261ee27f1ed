//! Buffers and grids for launching kernels.

use burn::prelude::Shape;
use burn::tensor::DType;
use burn_cubecl::ops::numeric::empty_device_contiguous_dtype;
use burn_cubecl::tensor::CubeTensor;
use cubecl::bytes::Bytes;
use cubecl::prelude::{BufferArg, CubeCount, CubeDim};
use cubecl::zspace::metadata::Metadata;

use crate::constants::upload_once;

/// Threads in a workgroup. Every adapter allows so many.
pub(crate) const UNITS: usize = 256;
/// Workgroups along one axis that every adapter allows.
const MAX_WORKGROUPS: usize = 65_535;

/// At least `count` workgroups.
pub(crate) fn workgroups(count: usize) -> CubeCount {
    let rows = count.div_ceil(MAX_WORKGROUPS);
    CubeCount::Static(count.div_ceil(rows) as u32, rows as u32, 1)
}

/// Workgroups with at least `count` threads in all.
pub(crate) fn threads(count: usize) -> CubeCount {
    workgroups(count.div_ceil(UNITS))
}

pub(crate) fn units() -> CubeDim {
    CubeDim::new_1d(UNITS as u32)
}

/// The buffers that a kernel may have on the device of `like`.
pub(crate) fn max_bindings(like: &CubeTensor) -> usize {
    like.client.properties().hardware.max_bindings as usize
}

/// An uninitialised buffer on the device of `like`.
pub(crate) fn empty(like: &CubeTensor, shape: impl Into<Shape>) -> CubeTensor {
    empty_device_contiguous_dtype(like.client.clone(), like.device.clone(), shape.into(), DType::F32)
}

/// Another view of the memory of `tensor`.
pub(crate) fn with_strides(mut tensor: CubeTensor, shape: &[usize], strides: &[usize]) -> CubeTensor {
    *tensor.meta = Metadata::new(shape.to_vec(), strides.to_vec());
    tensor
}

/// All the memory that `tensor` spans, whatever its strides.
pub(crate) fn arg(tensor: &CubeTensor) -> BufferArg {
    let axes = tensor.meta.shape().iter().zip(tensor.meta.strides().iter());
    let last: usize = axes.map(|(size, stride)| (size - 1) * stride).sum();
    with_strides(tensor.clone(), &[last + 1], &[1]).into_buffer_arg()
}

/// Sends 32-bit `values` to the device of `like`.
pub(crate) fn upload<T: bytemuck::Pod>(like: &CubeTensor, values: &[T]) -> CubeTensor {
    upload_words(like, bytemuck::cast_slice(values).to_vec())
}

/// Sends `bytes`, which fill whole 32-bit words, to the device of `like`.
pub(crate) fn upload_words(like: &CubeTensor, bytes: Vec<u8>) -> CubeTensor {
    let shape = [bytes.len() / 4].into();
    let handle = upload_once(|| like.client.create(Bytes::from_bytes_vec(bytes)));
    CubeTensor::new_contiguous(like.client.clone(), like.device.clone(), shape, handle, DType::U32)
}
