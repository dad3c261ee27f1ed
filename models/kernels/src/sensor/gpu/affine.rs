//! The affine sensor, with a thread for each cell.

use burn::prelude::Tensor as BurnTensor;
use cubecl::prelude::*;

use super::retina::{Images, images_arg, pixel};
use crate::backend::{from_gpu, into_gpu};
use crate::gpu::launch::{arg, empty, threads, units, upload};
use crate::shapes::AffineSensor;
use crate::shapes::{Pooling, Retina};

/// From `[count, C, H, W]` images and `[B, 5]` boxes to `[B, scales × C, P, P]`.
pub(crate) fn crops(
    AffineSensor { retina, span, border_padding }: AffineSensor,
    images: &BurnTensor<4>,
    image_indices: &[usize],
    boxes: BurnTensor<2>,
) -> BurnTensor<4> {
    let [count, channels, ..] = images.dims();
    assert!(image_indices.iter().all(|&index| index < count), "indices name the images");
    let boxes = into_gpu(boxes);
    let batch = image_indices.len();
    let crops = empty(&boxes, [batch, retina.scales * channels, retina.patch, retina.patch]);
    let indices = upload(&boxes, &Vec::from_iter(image_indices.iter().map(|&index| index as u32)));
    sample_cells::launch(
        &boxes.client,
        threads(batch * retina.outputs(channels)),
        units(),
        images_arg(images),
        arg(&indices),
        arg(&boxes),
        arg(&crops),
        span,
        retina,
        border_padding,
    );
    from_gpu(crops)
}

#[cube(launch)]
fn sample_cells(
    images: &Images,
    image_indices: &[u32],
    boxes: &[f32],
    crops: &mut [f32],
    span: f32,
    #[comptime] retina: Retina,
    #[comptime] border_padding: bool,
) {
    let at = ABSOLUTE_POS;
    if at < crops.len() {
        let patch = comptime!(retina.patch);
        let square = at / comptime!(retina.patch * retina.patch);
        let scale = square / images.channels % comptime!(retina.scales);
        let row = square / (images.channels * comptime!(retina.scales));
        let plane = image_indices[row] as usize * images.channels + square % images.channels;
        let block = 1usize << scale;
        let middle = f32::cast_from(patch * block - 1) / 2.0;
        let sin = f32::sin(boxes[5 * row + 4]);
        let cos = f32::cos(boxes[5 * row + 4]);

        let mut pooled = 0.0f32;
        for sample in 0..block * block {
            let u =
                (f32::cast_from(at % patch * block + sample % block) - middle) * (boxes[5 * row + 2] / span);
            let v = (f32::cast_from(at / patch % patch * block + sample / block) - middle)
                * (boxes[5 * row + 3] / span);
            // From the centres of pixels to their indices is half a pixel back.
            let x = boxes[5 * row] - 0.5 + cos * u - sin * v;
            let y = boxes[5 * row + 1] - 0.5 + sin * u + cos * v;
            let value = bilinear(images, plane, x, y, border_padding);
            if comptime!(retina.pooling == Pooling::Max) {
                pooled = select(sample == 0 || value > pooled, value, pooled);
            } else {
                pooled += value / f32::cast_from(block * block);
            }
        }
        crops[at] = pooled;
    }
}

#[cube]
fn bilinear(images: &Images, plane: usize, x: f32, y: f32, #[comptime] border_padding: bool) -> f32 {
    let margin = f32::new(comptime!(if border_padding { 0.0 } else { 1.0 }));
    let x = f32::clamp(x, -margin, f32::cast_from(images.width - 1) + margin);
    let y = f32::clamp(y, -margin, f32::cast_from(images.height - 1) + margin);
    let left = i32::cast_from(f32::floor(x));
    let top = i32::cast_from(f32::floor(y));
    let across = x - f32::floor(x);
    let down = y - f32::floor(y);
    let upper =
        (1.0 - across) * pixel(images, plane, left, top) + across * pixel(images, plane, left + 1, top);
    let lower = (1.0 - across) * pixel(images, plane, left, top + 1)
        + across * pixel(images, plane, left + 1, top + 1);
    (1.0 - down) * upper + down * lower
}
