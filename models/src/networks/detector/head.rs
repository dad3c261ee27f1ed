//! What the cells' outputs mean, and their loss.

use std::array::from_fn;

use burn::prelude::*;

use super::assignment::middles;
use crate::networks::pyramid::STRIDE;
use crate::nn::loss::{binary_cross_entropy, generalised_iou};
use crate::ops::{RowTracer, Value, to_host, values};

/// At the start, one cell in 150 has an object.
const LOGIT_BIAS: f32 = -5.0;
/// The side of a box at the start, in pixels.
const ANCHOR: f32 = 24.0;
/// Keeps a box's size finite.
const MAX_LOG_SIZE: f32 = 4.0;
const BOX_COEF: f32 = 4.0;
/// The label of an object's class rises from nearly 0 to 1 between these overlaps of the cell's box.
const QUALITY_RAMP: [f32; 2] = [0.3, 0.8];
const MIN_QUALITY: f32 = 0.1;

/// What one cell says.
#[derive(Clone, Debug)]
pub struct Cell {
    /// Its place in the view, row by row.
    pub index: usize,
    /// The left, top, right and bottom of its box, in the view's pixels.
    pub edges: [f32; 4],
    /// The probability that some object is centred near it.
    pub objectness: f32,
    /// For each class, the probability that it is that one and that the box fits.
    pub scores: Vec<f32>,
}

/// The outputs for all cells of a batch of views, with a row for each cell.
pub struct DenseMaps {
    /// The centre's offset in cells, and the logarithms of the width and the height.
    boxes: Tensor<2>,
    /// The objectness, and then each class.
    logits: Tensor<2>,
    /// The columns and the rows of a view's cells.
    grid: [usize; 2],
}

impl DenseMaps {
    pub(super) fn new([boxes, logits]: [Tensor<4>; 2]) -> Self {
        let [_, rows, columns, _] = boxes.dims();
        Self { boxes: boxes.flatten(0, 2), logits: logits.flatten(0, 2), grid: [columns, rows] }
    }

    /// For each view, the cells whose objectness is at least `floor`.
    pub fn cells(self, floor: f32) -> Vec<Vec<Cell>> {
        let Self { boxes, logits, grid } = self;
        let [_, outputs] = logits.dims();
        let [boxes, logits] = to_host([boxes, logits].map(Tensor::without_autodiff));
        let tracer = RowTracer::default();
        let (edges, logits) = trace(&tracer, boxes, logits);
        let [edges, probabilities] = tracer.outputs([&edges, &[logits.sigmoid()]]).map(values);

        let count = grid[0] * grid[1];
        let of_view = |(edges, probabilities): (&[f32], &[f32])| {
            let cell = |(index, middle): (usize, [f32; 2])| {
                let (&objectness, scores) = probabilities[index * outputs..][..outputs].split_first()?;
                let edges = from_fn(|edge| middle[edge % 2] + edges[4 * index + edge]);
                (objectness >= floor).then(|| Cell { index, edges, objectness, scores: scores.to_vec() })
            };
            middles(grid).enumerate().filter_map(cell).collect()
        };
        edges.chunks(4 * count).zip(probabilities.chunks(outputs * count)).map(of_view).collect()
    }

    /// The mean loss of a view, against the rows that [`assign`](super::assign) gives.
    ///
    /// A class's label falls with the box's overlap (Li et al. 2020), so that scores rank good boxes first.
    pub fn loss(self, targets: Tensor<2>) -> Tensor<1> {
        let tracer = RowTracer::default();
        let (edges, logits) = trace(&tracer, self.boxes, self.logits);
        let [left, top, right, bottom, output, weight] = tracer.vectors(targets);
        let is_object = output.min(1.0);
        let overlap = generalised_iou(edges, [left, top, right, bottom]);

        let [poor, good] = QUALITY_RAMP;
        let quality = ((overlap.detach() - poor) / (good - poor)).clamp(MIN_QUALITY, 1.0);
        let labels = (tracer.index().equal(0.0) + tracer.index().equal(output) * quality) * is_object;
        let loss = binary_cross_entropy(logits, labels).sum() + (1.0 - overlap) * is_object * BOX_COEF;
        tracer.mean(loss * weight * (self.grid[0] * self.grid[1]) as f32)
    }
}

/// A cell's box, from the cell's middle, and its logits.
fn trace(tracer: &RowTracer, boxes: Tensor<2>, logits: Tensor<2>) -> ([Value<'_>; 4], Value<'_>) {
    let [x, y, log_width, log_height] = tracer.vectors(boxes);
    let [x, y] = [x, y].map(|offset| offset * STRIDE as f32);
    let [across, down] =
        [log_width, log_height].map(|size| size.clamp(-MAX_LOG_SIZE, MAX_LOG_SIZE).exp() * (ANCHOR / 2.0));
    ([x - across, y - down, x + across, y + down], tracer.vector(logits) + LOGIT_BIAS)
}
