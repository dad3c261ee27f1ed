//! The retina, one value at a time.

use cubecl::prelude::*;

use super::ram_config::KernelConfig;

#[derive(CubeLaunch, CubeType)]
pub(super) struct Images {
    pub(super) pixels: Box<[f32]>,
    pub(super) channels: usize,
    pub(super) height: usize,
    pub(super) width: usize,
}

/// Value number `index` of what the retina sees of image `image` from the gaze `(x, y)`.
#[cube]
pub(super) fn retina_value(
    images: &Images,
    image: usize,
    x: f32,
    y: f32,
    index: usize,
    #[comptime] config: KernelConfig,
) -> f32 {
    let square = index / comptime!(config.patch * config.patch);
    let block = 1usize << (square / images.channels);
    let plane = (image * images.channels + square % images.channels) * images.height;
    let half = i32::cast_from(config.patch * block / 2);
    let left = centre(x, images.width) - half + i32::cast_from(index % config.patch * block);
    let top = centre(y, images.height) - half + i32::cast_from(index / config.patch % config.patch * block);

    let mut pooled = 0.0f32;
    for cell in 0..block * block {
        let column = left + i32::cast_from(cell % block);
        let row = top + i32::cast_from(cell / block);
        let mut pixel = 0.0f32;
        if column >= 0
            && row >= 0
            && column < i32::cast_from(images.width)
            && row < i32::cast_from(images.height)
        {
            pixel = images.pixels[(plane + usize::cast_from(row)) * images.width + usize::cast_from(column)];
        }
        if comptime!(config.max_pool) {
            pooled = select(cell == 0 || pixel > pooled, pixel, pooled);
        } else {
            pooled += pixel / f32::cast_from(block * block);
        }
    }
    pooled
}

#[cube]
fn centre(gaze: f32, size: usize) -> i32 {
    i32::cast_from(f32::floor((gaze + 1.0) * (f32::cast_from(size) / 2.0) + 0.5))
}
