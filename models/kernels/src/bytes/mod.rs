//! Sends bytes to the device, a quarter of what floats would be, and keeps them there.

#[cfg(not(feature = "wgpu"))]
mod absent;
#[cfg(feature = "wgpu")]
mod collage;
mod cpu;
#[cfg(feature = "wgpu")]
mod gpu;
mod stamp;

use burn::prelude::*;

#[cfg(feature = "wgpu")]
use crate::choice::Target;
use crate::transfer::upload;
#[cfg(not(feature = "wgpu"))]
pub use absent::ByteRows;
#[cfg(feature = "wgpu")]
pub use gpu::ByteRows;
pub use stamp::Stamp;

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
    if Target::of(device) == Target::Gpu {
        return gpu::upload_bytes(bytes, gains, offsets, shape, device);
    }
    upload(cpu::widen(&bytes, gains, offsets), shape, device)
}
