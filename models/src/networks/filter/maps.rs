//! Square feature maps, and the positions of a filter on them.

use burn::prelude::*;

use crate::ops;
use crate::ops::LinearParams;
use crate::ops::{Operand, RowTracer, Value, upload};
use crate::ops::{WindowShape, XcorrShape};

/// The square of `side` in the middle of each `[B, H, W, C]` map.
pub(super) fn centre_crop(maps: Tensor<4>, side: usize) -> Tensor<4> {
    let range = (maps.dims()[1] - side) / 2..(maps.dims()[1] + side) / 2;
    maps.slice(s![.., range.clone(), range, ..])
}

/// For each inner cell of `[B, H, W, C]` maps: its features, and their central differences across and down. `[N, 3 × C]`.
pub(super) fn with_differences(maps: Tensor<4>) -> Tensor<2> {
    /// Each of those as a 3×3 kernel.
    const STENCILS: [[i8; 9]; 3] =
        [[0, 0, 0, 0, 1, 0, 0, 0, 0], [0, 0, 0, -1, 0, 1, 0, 0, 0], [0, -1, 0, 0, 0, 0, 0, 1, 0]];
    let [.., channels] = maps.dims();
    let shape = [9 * channels, 3 * channels];
    let entry = |row: usize, column: usize| {
        f32::from(STENCILS[column / channels][row / channels])
            * f32::from(row % channels == column % channels)
    };
    let entries = (0..shape[0]).flat_map(|row| (0..shape[1]).map(move |column| entry(row, column)));
    let device = maps.device();
    let weight = upload(entries.collect(), shape, &device);
    let params = LinearParams { weight, bias: upload(vec![0.0; shape[1]], [shape[1]], &device) };
    ops::conv2d(WindowShape::sliding(3, 1), params, maps, false, None).flatten(0, 2)
}

/// The x and y of each position of the filter, in cells from the middle.
#[derive(Clone, Copy)]
pub(super) struct Positions<'a>(pub(super) [Value<'a>; 2]);

impl<'a> Positions<'a> {
    pub(super) fn new(shape: XcorrShape, tracer: &'a RowTracer) -> Self {
        let side = shape.positions();
        Self(tracer.grid(side).map(|cells| cells - (side - 1) as f32 / 2.0))
    }

    /// A Gaussian of height 1 around `centre`.
    pub(super) fn gaussian(self, centre: [impl Operand<'a>; 2], std: f32) -> Value<'a> {
        let [x, y] = [0, 1].map(|axis| (self.0[axis] - centre[axis]).square());
        // Further out, the values would be denormal and slow.
        ((x + y) * (-0.5 / (std * std))).max(-30.0).exp()
    }
}

pub(super) fn mean<const D: usize>(parts: impl ExactSizeIterator<Item = Tensor<D>>) -> Tensor<D> {
    let count = parts.len();
    let sum = parts.reduce(|sum, part| sum + part).expect("there is a map");
    if count == 1 { sum } else { sum / count as f32 }
}
