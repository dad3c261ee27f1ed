//! Opening devices, and the bridge from Burn's tensors to our kernels. Only this file names backends.

// Burn deprecates ndarray for flex. We ship and test both.
#![allow(deprecated)]

use std::fmt;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::{
    Autodiff, Backend, BackendTensor, DispatchDevice, DispatchKindConversion, DispatchTensor,
    DispatchTensorKind, Flex, NdArray,
};
use burn::prelude::*;
use burn_ndarray::NdArrayTensor;

#[cfg(feature = "wgpu")]
mod adapters;
#[cfg(feature = "wgpu")]
mod launches;
#[cfg(feature = "wgpu")]
pub use adapters::{Adapter, adapters};

/// Burn's flex CPU backend.
pub fn flex() -> Device {
    Device::flex()
}

/// Burn's ndarray CPU backend.
pub fn ndarray() -> Device {
    Device::ndarray()
}

/// Whether tensors on `device` live in host memory.
pub fn is_cpu(device: &Device) -> bool {
    matches!(
        device.clone().without_autodiff().as_dispatch(),
        DispatchDevice::Flex(_) | DispatchDevice::NdArray(_)
    )
}

/// The most bytes that one tensor on `device` may have.
pub fn largest_buffer(device: &Device) -> u64 {
    match is_cpu(device) {
        #[cfg(feature = "wgpu")]
        false => into_gpu(Tensor::<1>::empty([1], device)).client.properties().memory.max_page_size,
        _ => u64::MAX,
    }
}

/// Runs `work`, and counts the kernels that it launches if `device` is a GPU.
pub fn count_launches<T>(device: &Device, work: impl FnOnce() -> T) -> (T, Option<usize>) {
    match is_cpu(device) {
        #[cfg(feature = "wgpu")]
        false => launches::count(device, work),
        _ => (work(), None),
    }
}

/// The values of a tensor in row-major order. One that nothing else shares hands over its memory.
pub(super) fn into_values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    let tensor = tensor.without_autodiff().into_dispatch();
    // burn-ndarray would copy a shared or strided array element by element, several times more slowly.
    if let DispatchTensorKind::NdArray(BackendTensor::Float(NdArrayTensor::F32(storage))) = &tensor.kind
        && !(storage.is_unique() && storage.view().is_standard_layout())
    {
        return storage.view().as_standard_layout().into_owned().into_raw_vec_and_offset().0;
    }
    Tensor::<D>::from_dispatch(tensor).try_into_vec_as().expect("the device returns its tensor")
}

/// The values of a CPU tensor in row-major order, without a copy if they already lie so.
pub(crate) struct HostTensor(DispatchTensor);

impl HostTensor {
    pub(crate) fn new<const D: usize>(tensor: Tensor<D>) -> Self {
        let tensor = tensor.without_autodiff();
        let shared = Self(tensor.clone().into_dispatch());
        if shared.as_contiguous().is_some() {
            return shared;
        }
        let device = tensor.device();
        let shape = tensor.dims();
        Self(Tensor::<D>::from_data(TensorData::new(into_values(tensor), shape), &device).into_dispatch())
    }

    fn as_contiguous(&self) -> Option<&[f32]> {
        match &self.0.kind {
            DispatchTensorKind::Flex(tensor) => tensor.as_float().as_slice(),
            DispatchTensorKind::NdArray(BackendTensor::Float(NdArrayTensor::F32(values))) => {
                values.view().to_slice()
            }
            _ => None,
        }
    }
}

impl std::ops::Deref for HostTensor {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        self.as_contiguous().expect("CPU kernels take float32 tensors on a CPU backend")
    }
}

/// A GPU tensor's buffer, in row-major order.
#[cfg(feature = "wgpu")]
pub(crate) fn into_gpu<const D: usize>(tensor: Tensor<D>) -> burn_cubecl::tensor::CubeTensor {
    let primitive = tensor.without_autodiff().try_into_primitive::<burn::backend::Cube>();
    burn_cubecl::kernel::into_contiguous(primitive.expect("GPU kernels take tensors on a GPU"))
}

#[cfg(feature = "wgpu")]
pub(crate) fn from_gpu<const D: usize>(buffer: burn_cubecl::tensor::CubeTensor) -> Tensor<D> {
    Tensor::from_primitive::<burn::backend::Cube>(buffer)
}

/// A tensor of any rank, as the input of a hand-written operation or as its gradient.
pub(crate) fn erase<const D: usize>(tensor: Tensor<D>) -> DispatchTensor {
    tensor.into_dispatch()
}

/// From the gradient of an operation's output to those of its inputs.
struct Pullback<const N: usize>(Box<dyn FnOnce(Tensor<2>) -> [Option<DispatchTensor>; N] + Send>);

impl<const N: usize> fmt::Debug for Pullback<N> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Pullback")
    }
}

impl<B: Backend, const N: usize> Backward<B, N> for Pullback<N>
where
    DispatchTensor: DispatchKindConversion<B>,
{
    type State = ();

    fn backward(self, ops: Ops<(), N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let upstream =
            DispatchTensor::from_backend(BackendTensor::<B>::Float(gradients.consume::<B>(&ops.node)));
        for (parent, gradient) in ops.parents.into_iter().zip(self.0(Tensor::from_dispatch(upstream))) {
            if let (Some(parent), Some(gradient)) = (parent, gradient) {
                gradients.register::<B>(parent.id, primitive::<B>(gradient));
            }
        }
    }
}

fn primitive<B: Backend>(tensor: DispatchTensor) -> B::FloatTensorPrimitive
where
    DispatchTensor: DispatchKindConversion<B>,
{
    DispatchTensor::try_into_backend(tensor).expect("an operation's tensors share one backend").float()
}

/// Enters `output`, computed without autodiff from the autodiff `inputs`, into Burn's graph.
pub(crate) fn attach<const N: usize>(
    inputs: [DispatchTensor; N],
    output: Tensor<2>,
    pullback: impl FnOnce(Tensor<2>) -> [Option<DispatchTensor>; N] + Send + 'static,
) -> Tensor<2> {
    let output = output.into_dispatch();
    let pullback = Pullback(Box::new(pullback));
    Tensor::from_dispatch(match output.kind {
        DispatchTensorKind::Flex(_) => attach_on::<Flex, N>(inputs, output, pullback),
        DispatchTensorKind::NdArray(_) => attach_on::<NdArray, N>(inputs, output, pullback),
        #[cfg(feature = "wgpu")]
        DispatchTensorKind::Cube(_) => attach_on::<burn::backend::Cube, N>(inputs, output, pullback),
        _ => unreachable!("kernels run only on the backends above"),
    })
}

fn attach_on<B: Backend, const N: usize>(
    inputs: [DispatchTensor; N],
    output: DispatchTensor,
    pullback: Pullback<N>,
) -> DispatchTensor
where
    DispatchTensor: DispatchKindConversion<B> + DispatchKindConversion<Autodiff<B>>,
{
    let nodes = inputs.map(|input| primitive::<Autodiff<B>>(input).node());
    let output = primitive::<B>(output);
    let attached =
        match Backward::<B, N>::prepare::<NoCheckpointing>(pullback, nodes).compute_bound().stateful() {
            OpsKind::Tracked(step) => step.finish((), output),
            OpsKind::UnTracked(step) => step.finish(output),
        };
    DispatchTensor::from_backend(BackendTensor::<Autodiff<B>>::Float(attached))
}
