//! Sends images to the device.

use burn::prelude::*;
use foveate_env::geometry::FrameShape;
use foveate_models::ops::upload;

/// Images of one `shape`, one after another, as `[count, C, H, W]`.
pub(crate) fn upload_images(pixels: Vec<f32>, shape: FrameShape, device: &Device) -> Tensor<4> {
    let count = pixels.len() / shape.values();
    upload(pixels, [count, shape.channels, shape.height, shape.width], device)
}
