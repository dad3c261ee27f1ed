//! Square feature maps, and the positions of a filter on them.

use burn::prelude::*;

use crate::ops::points;
use crate::ops::shapes::XcorrShape;

/// The square of `side` in the middle of each `[B, H, W, C]` map, moved by `[x, y]`.
pub(super) fn centre_crop(maps: Tensor<4>, side: usize, [x, y]: [isize; 2]) -> Tensor<4> {
    let start = (maps.dims()[1] - side) / 2;
    maps.narrow(1, start.wrapping_add_signed(y), side).narrow(2, start.wrapping_add_signed(x), side)
}

/// Each position of the filter, in cells from the middle: `[positions², 2]`.
pub(super) fn positions(shape: XcorrShape, device: &Device) -> Tensor<2> {
    let side = shape.positions();
    let middle = (side - 1) as f32 / 2.0;
    let position = |at: usize| [(at % side) as f32 - middle, (at / side) as f32 - middle];
    points(&(0..side * side).map(position).collect::<Vec<_>>(), device)
}

/// A Gaussian of height 1 around each of `centres`: `[B, 2]` to `[B, positions²]`.
pub(super) fn gaussian(shape: XcorrShape, centres: Tensor<2>, std: f32) -> Tensor<2> {
    let positions = positions(shape, &centres.device()).transpose();
    let squared = |axis| (positions.clone().narrow(0, axis, 1) - centres.clone().narrow(1, axis, 1)).square();
    let exponent = (squared(0) + squared(1)) * (-0.5 / (std * std));
    // Further out, the values would be denormal and slow.
    exponent.clamp_min(-30.0).exp()
}

pub(super) fn mean<const D: usize>(parts: impl ExactSizeIterator<Item = Tensor<D>>) -> Tensor<D> {
    let count = parts.len();
    let sum = parts.reduce(|sum, part| sum + part).expect("there is a map");
    if count == 1 { sum } else { sum / count as f32 }
}
