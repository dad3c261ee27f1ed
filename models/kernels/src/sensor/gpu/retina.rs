//! The retina, one value at a time.

use burn::prelude::Tensor as BurnTensor;
use cubecl::prelude::*;

use crate::backend::{from_gpu, into_gpu};
use crate::gpu::launch::{arg, empty, threads, units};
use crate::shapes::{Pooling, Retina};

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Images {
    pub(crate) pixels: Box<[f32]>,
    pub(crate) channels: usize,
    pub(crate) height: usize,
    pub(crate) width: usize,
}

pub(crate) fn images_arg(images: &BurnTensor<4>) -> ImagesLaunch {
    let [_, channels, height, width] = images.dims();
    ImagesLaunch::new(arg(&into_gpu(images.clone())), channels, height, width)
}

/// Looks at each image from its own gaze.
pub(crate) fn glimpses(retina: Retina, images: &BurnTensor<4>, gaze: &BurnTensor<2>) -> BurnTensor<2> {
    let [batch, channels, ..] = images.dims();
    let gaze = into_gpu(gaze.clone());
    let width = retina.outputs(channels);
    let patches = empty(&gaze, [batch, width]);
    let count = threads(batch * width);
    glimpse::launch(
        &gaze.client,
        count,
        units(),
        images_arg(images),
        arg(&gaze),
        arg(&patches),
        width,
        retina,
    );
    from_gpu(patches)
}

#[cube(launch)]
fn glimpse(images: &Images, gaze: &[f32], patches: &mut [f32], width: usize, #[comptime] retina: Retina) {
    let at = ABSOLUTE_POS;
    if at < patches.len() {
        let image = at / width;
        patches[at] = retina_value(images, image, gaze[2 * image], gaze[2 * image + 1], at % width, retina);
    }
}

/// Value number `index` of what the retina sees of image `image` from the gaze `(x, y)`.
#[cube]
pub(crate) fn retina_value(
    images: &Images,
    image: usize,
    x: f32,
    y: f32,
    index: usize,
    #[comptime] retina: Retina,
) -> f32 {
    let patch = comptime!(retina.patch);
    let square = index / comptime!(retina.patch * retina.patch);
    let block = 1usize << (square / images.channels);
    let plane = image * images.channels + square % images.channels;
    let half = i32::cast_from(patch * block / 2);
    let left = centre(x, images.width) - half + i32::cast_from(index % patch * block);
    let top = centre(y, images.height) - half + i32::cast_from(index / patch % patch * block);

    let mut pooled = 0.0f32;
    for row in 0..block {
        for column in 0..block {
            let value = pixel(images, plane, left + i32::cast_from(column), top + i32::cast_from(row));
            if comptime!(retina.pooling == Pooling::Max) {
                pooled = select(row + column == 0 || value > pooled, value, pooled);
            } else {
                pooled += value / f32::cast_from(block * block);
            }
        }
    }
    pooled
}

/// It is 0 outside the image.
#[cube]
pub(crate) fn pixel(images: &Images, plane: usize, x: i32, y: i32) -> f32 {
    let is_inside = x >= 0 && y >= 0 && x < i32::cast_from(images.width) && y < i32::cast_from(images.height);
    let at = (plane * images.height + usize::cast_from(y)) * images.width + usize::cast_from(x);
    select(is_inside, images.pixels[select(is_inside, at, 0)], 0.0)
}

#[cube]
fn centre(gaze: f32, size: usize) -> i32 {
    i32::cast_from(f32::floor((gaze + 1.0) * (f32::cast_from(size) / 2.0) + 0.5))
}
