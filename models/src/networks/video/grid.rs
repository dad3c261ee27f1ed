//! The cells of the head's map, and labels on them.

use burn::prelude::*;

use crate::networks::pyramid::STRIDE;
use crate::ops::{RowTracer, Value, upload};

/// Below this exponent, values would be denormal and slow.
pub(super) const MIN_EXPONENT: f32 = -30.0;

/// The left, top, right and bottom of a box, in a search region's pixels.
pub(super) type Edges = [f32; 4];

pub(super) fn centre([left, top, right, bottom]: Edges) -> [f32; 2] {
    [(left + right) / 2.0, (top + bottom) / 2.0]
}

/// The share of the cell around `point` that lies in a box.
pub(super) fn share_inside(point: [f32; 2], edges: Edges) -> f32 {
    let half_cell = STRIDE as f32 / 2.0;
    let shared =
        |axis: usize| edges[axis + 2].min(point[axis] + half_cell) - edges[axis].max(point[axis] - half_cell);
    shared(0).max(0.0) * shared(1).max(0.0) / (STRIDE * STRIDE) as f32
}

/// A square of so many cells a side.
#[derive(Clone, Copy)]
pub(super) struct Grid(pub(super) usize);

impl Grid {
    /// The middle of each cell in pixels, row by row.
    pub(super) fn points(self) -> impl Iterator<Item = [f32; 2]> + Clone {
        let middles = (0..self.0).map(|cell| (cell as f32 + 0.5) * STRIDE as f32);
        middles.clone().flat_map(move |y| middles.clone().map(move |x| [x, y]))
    }

    /// Their x and y, as vectors.
    pub(super) fn trace_points(self, tracer: &RowTracer) -> [Value<'_>; 2] {
        tracer.grid(self.0).map(|cell| (cell + 0.5) * STRIDE as f32)
    }

    /// The cells whose values none of their eight neighbours exceeds.
    pub(super) fn local_maxima(self, values: &[f32]) -> impl Iterator<Item = usize> {
        let around = move |at: usize| at.saturating_sub(1)..self.0.min(at + 2);
        (0..values.len()).filter(move |&cell| {
            around(cell / self.0)
                .all(|y| around(cell % self.0).all(|x| values[y * self.0 + x] <= values[cell]))
        })
    }

    /// The logarithm of a Gaussian of height 1 and of `std` cells.
    fn log_gaussian(self, [x, y]: [f32; 2], std: f32) -> impl Iterator<Item = f32> {
        let factor = -0.5 / (std * STRIDE as f32).powi(2);
        self.points()
            .map(move |point| (factor * ((point[0] - x).powi(2) + (point[1] - y).powi(2))).max(MIN_EXPONENT))
    }

    /// The share of each cell that lies in each box: `[B, N]`.
    pub(super) fn masks(self, boxes: &[Edges], device: &Device) -> Tensor<2> {
        let values =
            boxes.iter().flat_map(|&edges| self.points().map(move |point| share_inside(point, edges)));
        upload(values.collect(), [boxes.len(), self.0 * self.0], device)
    }

    /// A Gaussian of height 1 and of `std` cells in the middle of each box: `[B, N]`.
    pub(super) fn gaussians(self, boxes: &[Edges], std: f32, device: &Device) -> Tensor<2> {
        let values = boxes.iter().flat_map(|&edges| self.log_gaussian(centre(edges), std)).map(f32::exp);
        upload(values.collect(), [boxes.len(), self.0 * self.0], device)
    }
}
