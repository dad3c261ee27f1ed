//! Buffers and grids for launching kernels.

use burn::prelude::Shape;
use burn::tensor::DType;
use burn_cubecl::ops::numeric::empty_device_contiguous_dtype;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::{BufferArg, CubeCount};

/// Workgroups along one axis that every adapter allows.
const MAX_WORKGROUPS: usize = 65_535;

/// At least `count` workgroups.
pub(super) fn workgroups(count: usize) -> CubeCount {
    let rows = count.div_ceil(MAX_WORKGROUPS);
    CubeCount::Static(count.div_ceil(rows) as u32, rows as u32, 1)
}

/// An uninitialised buffer on the device of `like`.
pub(super) fn empty(like: &CubeTensor, shape: impl Into<Shape>) -> CubeTensor {
    empty_device_contiguous_dtype(like.client.clone(), like.device.clone(), shape.into(), DType::F32)
}

pub(super) fn arg(buffer: &CubeTensor) -> BufferArg {
    buffer.clone().into_buffer_arg()
}

/// Sends 32-bit `values` to the device of `like`.
pub(super) fn upload<T: bytemuck::Pod>(like: &CubeTensor, values: &[T]) -> BufferArg {
    let handle = like.client.create_from_slice(bytemuck::cast_slice(values));
    let shape = [values.len()].into();
    CubeTensor::new_contiguous(like.client.clone(), like.device.clone(), shape, handle, DType::U32)
        .into_buffer_arg()
}
