//! Copies between the host and the device that a GPU's kernels make smaller or fewer.

use burn::prelude::*;

use super::cpu;
use super::tensors::Tensors;
use super::transfer::upload;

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

/// Moves the tensors of `value` to the CPU, in one read-back.
pub fn to_host<T: Tensors>(#[cfg_attr(not(feature = "wgpu"), allow(unused_mut))] mut value: T) -> T {
    #[cfg(feature = "wgpu")]
    {
        let flat = super::gpu::FlatTensors::of(&mut value);
        if !flat.is_on_host() {
            return flat.download().restore(value);
        }
    }
    value
}
