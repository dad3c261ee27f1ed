//! The retina, for images in host memory.

use burn::prelude::*;
use rayon::prelude::*;

use crate::backend::HostTensor;
use crate::cpu::simd::vectorised;
use crate::shapes::{Pooling, Retina};
use crate::transfer::upload;

/// Looks at each image from its own gaze.
pub(crate) fn glimpses(retina: Retina, images: &Tensor<4>, gaze: &Tensor<2>) -> Tensor<2> {
    let [batch, shape @ ..] = images.dims();
    let pixels = HostTensor::new(images.clone());
    let gazes = HostTensor::new(gaze.clone());
    let width = retina.outputs(shape[0]);
    let mut patches = vec![0.0; batch * width];
    let rows =
        (pixels.par_chunks(shape.iter().product()), gazes.par_chunks(2), patches.par_chunks_mut(width));
    rows.into_par_iter().with_min_len(16).for_each_init(
        || RetinaKernel::new(retina, shape),
        |kernel, (image, gaze, patches)| vectorised!(kernel.glimpse(image, [gaze[0], gaze[1]], patches)),
    );
    upload(patches, [batch, width], &images.device())
}

pub(crate) struct RetinaKernel {
    retina: Retina,
    shape: [usize; 3],
    /// One row of blocks, pooled downwards but not yet across.
    strip: Vec<f32>,
}

impl RetinaKernel {
    pub(crate) fn new(retina: Retina, shape: [usize; 3]) -> Self {
        Self { retina, shape, strip: vec![0.0; retina.patch << (retina.scales - 1)] }
    }

    #[inline(always)]
    pub(crate) fn glimpse(&mut self, image: &[f32], gaze: [f32; 2], patches: &mut [f32]) {
        match self.retina.pooling {
            Pooling::Max => self.pool(image, gaze, patches, |a, b| if a > b { a } else { b }),
            Pooling::Mean => self.pool(image, gaze, patches, |a, b| a + b),
        }
    }

    #[inline(always)]
    fn pool(&mut self, image: &[f32], gaze: [f32; 2], patches: &mut [f32], reduce: impl Fn(f32, f32) -> f32) {
        let [channels, height, width] = self.shape;
        let patch = self.retina.patch;
        let centre = |gaze: f32, size: usize| ((gaze + 1.0) * (size as f32 / 2.0) + 0.5).floor() as isize;
        let x = centre(gaze[0], width);
        let y = centre(gaze[1], height);
        let mut lines = patches.chunks_exact_mut(patch);
        for scale in 0..self.retina.scales {
            let block = 1 << scale;
            let side = patch << scale;
            let weight =
                if self.retina.pooling == Pooling::Mean { 1.0 / (block * block) as f32 } else { 1.0 };
            let left = x - (side / 2) as isize;
            let top = y - (side / 2) as isize;
            let [from, to] = [left, left + side as isize].map(|x| x.clamp(0, width as isize) as usize);
            let inside = (from as isize - left).clamp(0, side as isize) as usize;
            let strip = &mut self.strip[..side];
            strip.fill(0.0);
            for plane in image.chunks_exact(height * width).take(channels) {
                for (row, line) in lines.by_ref().take(patch).enumerate() {
                    let first = top + (row * block) as isize;
                    let [upper, lower] =
                        [first, first + block as isize].map(|y| y.clamp(0, height as isize) as usize);
                    let pixels = &plane[upper * width..lower * width];
                    let pooled = &mut strip[inside..][..to - from];
                    let is_whole = lower - upper == block;
                    match pooled.len() {
                        8.. => pool_down::<8>(pixels, width, from, is_whole, pooled, &reduce),
                        4.. => pool_down::<4>(pixels, width, from, is_whole, pooled, &reduce),
                        _ => pool_down::<1>(pixels, width, from, is_whole, pooled, &reduce),
                    }
                    match block {
                        1 => pool_across(strip, 1, line, weight, &reduce),
                        2 => pool_across(strip, 2, line, weight, &reduce),
                        4 => pool_across(strip, 4, line, weight, &reduce),
                        _ => pool_across(strip, block, line, weight, &reduce),
                    }
                }
            }
        }
    }
}

/// Pools the columns from `from` on, of rows of `width`. It takes `RUN` at a time, and the last run repeats some.
#[inline(always)]
fn pool_down<const RUN: usize>(
    pixels: &[f32],
    width: usize,
    from: usize,
    is_whole: bool,
    pooled: &mut [f32],
    reduce: &impl Fn(f32, f32) -> f32,
) {
    let count = pooled.len();
    let run = |at: usize| *pixels[at..].first_chunk::<RUN>().expect("a run lies in its row");
    for x in (0..count.div_ceil(RUN)).map(|index| (index * RUN).min(count - RUN)) {
        // A block that reaches outside the image holds a 0, which starts the pooling.
        let (mut values, mut at) =
            if is_whole { (run(from + x), from + x + width) } else { ([0.0; RUN], from + x) };
        while at < pixels.len() {
            for (value, pixel) in values.iter_mut().zip(run(at)) {
                *value = reduce(*value, pixel);
            }
            at += width;
        }
        pooled[x..x + RUN].copy_from_slice(&values);
    }
}

/// Inlined with a constant `block`, its inner loop unrolls.
#[inline(always)]
fn pool_across(
    strip: &[f32],
    block: usize,
    line: &mut [f32],
    weight: f32,
    reduce: &impl Fn(f32, f32) -> f32,
) {
    for (value, cells) in line.iter_mut().zip(strip.chunks_exact(block)) {
        *value = weight * cells[1..].iter().fold(cells[0], |pooled, &cell| reduce(pooled, cell));
    }
}
