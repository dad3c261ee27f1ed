//! The lens, for images in host memory.

use burn::prelude::*;
use rayon::prelude::*;

use super::{tensor, vectorised};
use crate::ops::backend::Host;
use crate::sensor::{AffineSensor, BOX_DIM, BoxTensor, Pooling};

pub(crate) fn look(lens: &AffineSensor, images: &Tensor<4>, picks: &[usize], poses: &BoxTensor) -> Tensor<4> {
    let ([_, shape @ ..], patch) = (images.dims(), lens.retina.patch);
    let (pixels, size, width) =
        (Host::new(images.clone()), shape.iter().product(), lens.retina.outputs(shape[0]));
    let mut seen = vec![0.0; picks.len() * width];
    (seen.par_chunks_mut(width), picks, poses.values()).into_par_iter().for_each(|(seen, pick, pose)| {
        view(lens, &pixels[pick * size..][..size], shape, pose, seen);
    });
    tensor(seen, [picks.len(), width / (patch * patch), patch, patch], &images.device())
}

pub(crate) fn view(
    lens: &AffineSensor,
    image: &[f32],
    shape: [usize; 3],
    pose: [f32; BOX_DIM],
    seen: &mut [f32],
) {
    let ([channels, height, width], [x, y, w, h, angle]) = (shape, pose);
    let (patch, (sin, cos)) = (lens.retina.patch, angle.sin_cos());
    let (across, down) = (w / lens.span, h / lens.span);
    for (scale, square) in seen.chunks_mut(channels * patch * patch).enumerate() {
        let (block, side) = (1 << scale, patch << scale);
        let ([mut columns, mut rows], mut samples) = ([(); 2].map(|()| Taps::new(side)), vec![0.0; side]);
        let middle = (side - 1) as f32 / 2.0;
        vectorised!(for line in 0..side {
            // From the centres of pixels to their indices is half a pixel back.
            let (left, below) = (-middle * across, (line as f32 - middle) * down);
            columns.place(x - 0.5 + cos * left - sin * below, cos * across, width, lens.extend);
            rows.place(y - 0.5 + sin * left + cos * below, sin * across, height, lens.extend);
            for (plane, cells) in image.chunks(height * width).zip(square.chunks_mut(patch * patch)) {
                sample(plane, width, &columns, &rows, &mut samples);
                let cells = &mut cells[line / block * patch..][..patch];
                match lens.retina.pooling {
                    _ if block == 1 => cells.copy_from_slice(&samples),
                    Pooling::Max => cells.iter_mut().zip(samples.chunks(block)).for_each(|(cell, part)| {
                        *cell = part
                            .iter()
                            .fold(if line % block == 0 { f32::MIN } else { *cell }, |a, &b| a.max(b));
                    }),
                    Pooling::Mean => cells.iter_mut().zip(samples.chunks(block)).for_each(|(cell, part)| {
                        *cell += part.iter().sum::<f32>() / (block * block) as f32;
                    }),
                }
            }
        });
    }
}

/// For each sample of a line, its two pixels along one axis and their weights.
struct Taps(Vec<([u32; 2], [f32; 2])>);

impl Taps {
    fn new(count: usize) -> Self {
        Self(vec![Default::default(); count])
    }

    #[inline(always)]
    fn place(&mut self, start: f32, step: f32, size: usize, extend: bool) {
        let last = size as i32 - 1;
        for (tap, index) in self.0.iter_mut().zip(0_i32..) {
            let at = (start + step * index as f32).clamp(-1.0, size as f32);
            let (low, share) = (at.floor() as i32, at - at.floor());
            let weight =
                |pixel: i32, weight: f32| if extend || (0..=last).contains(&pixel) { weight } else { 0.0 };
            let held = |pixel: i32| pixel.max(0).min(last) as u32;
            *tap = ([held(low), held(low + 1)], [weight(low, 1.0 - share), weight(low + 1, share)]);
        }
    }
}

#[inline(always)]
fn sample(plane: &[f32], width: usize, columns: &Taps, rows: &Taps, samples: &mut [f32]) {
    for ((sample, (xs, across)), (ys, down)) in samples.iter_mut().zip(&columns.0).zip(&rows.0) {
        let pixel = |y: usize, x: usize| across[x] * plane[ys[y] as usize * width + xs[x] as usize];
        *sample = down[0] * (pixel(0, 0) + pixel(0, 1)) + down[1] * (pixel(1, 0) + pixel(1, 1));
    }
}
