//! From Burn's tensors to a GPU's buffers, and back.

use burn::backend::{BackendTensor, Cube, DispatchDevice, DispatchKindConversion, DispatchTensor};
use burn::prelude::*;
use burn_cubecl::tensor::CubeTensor;

pub(crate) fn is_gpu(device: &Device) -> bool {
    matches!(device.clone().without_autodiff().as_dispatch(), DispatchDevice::Cube(_))
}

/// A GPU tensor's buffer, with whatever strides it has.
pub(crate) fn gpu_view<const D: usize>(tensor: Tensor<D>) -> CubeTensor {
    unerase_gpu(tensor.without_autodiff().into_dispatch())
}

/// A GPU tensor's buffer, in row-major order.
pub(crate) fn into_gpu<const D: usize>(tensor: Tensor<D>) -> CubeTensor {
    burn_cubecl::kernel::into_contiguous(gpu_view(tensor))
}

pub(crate) fn from_gpu<const D: usize>(buffer: CubeTensor) -> Tensor<D> {
    Tensor::from_dispatch(erase_gpu(buffer))
}

pub(crate) fn erase_gpu(buffer: CubeTensor) -> DispatchTensor {
    DispatchTensor::from_backend(BackendTensor::<Cube>::Float(buffer))
}

pub(crate) fn unerase_gpu(tensor: DispatchTensor) -> CubeTensor {
    let tensor: Result<BackendTensor<Cube>, _> = DispatchTensor::try_into_backend(tensor);
    tensor.expect("GPU kernels take tensors on a GPU").float()
}
