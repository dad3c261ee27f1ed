//! Opening devices, and the bridge from Burn's tensors to our kernels. Only this module names backends.

// Burn deprecates ndarray for flex. We ship and test both.
#![allow(deprecated)]

use std::sync::atomic::{AtomicUsize, Ordering};

use burn::backend::{BackendTensor, DispatchDevice, DispatchTensor, DispatchTensorKind};
use burn::prelude::*;
use burn_ndarray::NdArrayTensor;

#[cfg(feature = "wgpu")]
mod adapters;
#[cfg(feature = "wgpu")]
mod buffers;
mod graph;
#[cfg(feature = "wgpu")]
mod launches;
#[cfg(feature = "wgpu")]
pub use adapters::{Adapter, OpenError, adapters};
#[cfg(feature = "wgpu")]
pub(crate) use buffers::{erase_gpu, from_gpu, gpu_view, into_gpu, is_gpu, unerase_gpu};
#[cfg(feature = "wgpu")]
pub(crate) use graph::Slots;
pub(crate) use graph::{MAX_INPUTS, attach, attach_all, erase, tracked};
#[cfg(feature = "wgpu")]
pub(crate) use launches::observe_launches;

static READ_BACKS: AtomicUsize = AtomicUsize::new(0);
static REPLAYED: AtomicUsize = AtomicUsize::new(0);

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

/// Where to make the inputs of a [`Replay`](super::Replay) on `device`: on a CPU backend itself, and else on flex.
pub fn host_of(device: &Device) -> Device {
    if is_cpu(device) { device.clone() } else { flex() }
}

/// The most bytes that one tensor on `device` may have.
pub fn largest_buffer(device: &Device) -> u64 {
    match is_cpu(device) {
        #[cfg(feature = "wgpu")]
        false => into_gpu(Tensor::<1>::empty([1], device)).client.properties().memory.max_page_size,
        _ => u64::MAX,
    }
}

/// Runs `work`, and counts how often any thread waits for a GPU's [values](crate::values).
pub fn count_read_backs<T>(work: impl FnOnce() -> T) -> (T, usize) {
    let before = READ_BACKS.load(Ordering::Relaxed);
    (work(), READ_BACKS.load(Ordering::Relaxed) - before)
}

/// Runs `work`, and counts the kernels that any thread launches from a [recording](super::Replay).
pub fn count_replayed<T>(work: impl FnOnce() -> T) -> (T, usize) {
    let before = REPLAYED.load(Ordering::Relaxed);
    (work(), REPLAYED.load(Ordering::Relaxed) - before)
}

#[cfg(feature = "wgpu")]
pub(crate) fn note_replayed(launches: usize) {
    REPLAYED.fetch_add(launches, Ordering::Relaxed);
}

/// Runs `work`, and counts the kernels that it launches if `device` is a GPU. Replayed ones count too.
pub fn count_launches<T>(device: &Device, work: impl FnOnce() -> T) -> (T, Option<usize>) {
    match is_cpu(device) {
        #[cfg(feature = "wgpu")]
        false => {
            let ((result, direct), replayed) = count_replayed(|| launches::count(device, work));
            (result, direct.map(|direct| direct + replayed))
        }
        _ => (work(), None),
    }
}

/// The values of a tensor in row-major order. One that nothing else shares hands over its memory.
pub(crate) fn into_values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    if !is_cpu(&tensor.device()) {
        READ_BACKS.fetch_add(1, Ordering::Relaxed);
    }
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
