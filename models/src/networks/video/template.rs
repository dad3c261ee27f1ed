//! Attention from a search region to the first frame, whose values say where in the first box a cell lies.

use burn::prelude::*;

use super::grid::{Edges, Grid, centre, share_inside};
use crate::networks::pyramid::STRIDE;
use crate::ops;
use crate::ops::{Change, RowTracer, Tensors, Value, upload};

/// For a cell at `(u, v)` in the box's coordinates, of which a share `m` is inside: `m × (1, u, v, u², v²)`.
const VALUES: usize = 5;
/// What [`Template::attend`] gives each cell.
pub(super) const CUES: usize = VALUES + 1;

/// The middle of the first search region, for each object of a batch.
#[derive(Clone)]
pub struct Template {
    /// `[B, C, T]`, times the attention's temperature.
    keys: Tensor<3>,
    /// `[B, T, CUES]`. The last is 1, which gives the softmax its denominator.
    values: Tensor<3>,
}

impl Tensors for Template {
    fn replace_each(&mut self, change: &mut Change) {
        [&mut self.keys, &mut self.values].replace_each(change);
    }
}

impl Template {
    /// From `[B, side, side, C]` keys of unit length. It keeps the middle, twice `span` across.
    pub(super) fn new(keys: Tensor<4>, boxes: &[Edges], span: f32, temperature: Tensor<3>) -> Self {
        let side = keys.dims()[1];
        let margin = (side as f32 / 2.0 - span / STRIDE as f32) as usize;
        let kept = side - 2 * margin;
        let keys: Tensor<3> = keys.narrow(1, margin, kept).narrow(2, margin, kept).flatten(1, 2);
        let points = Grid(kept).points().map(|point| point.map(|at| at + (margin * STRIDE) as f32));
        let values =
            boxes.iter().flat_map(|&edges| points.clone().flat_map(move |point| value(point, edges)));
        let values =
            upload(values.collect(), [boxes.len(), kept * kept, CUES], &keys.device().without_autodiff());
        Self { keys: keys.swap_dims(1, 2) * temperature, values }
    }

    /// One batch of all their objects.
    pub fn cat<'a>(templates: impl Iterator<Item = &'a Self>) -> Self {
        let (keys, values) =
            templates.map(|template| (template.keys.clone(), template.values.clone())).unzip();
        let join = |mut parts: Vec<_>| if parts.len() == 1 { parts.remove(0) } else { Tensor::cat(parts, 0) };
        Self { keys: join(keys), values: join(values) }
    }

    /// For `[B, N, C]` queries of unit length: the attended values, and how well the best keys match.
    /// The `tracer` has a row for each query.
    pub(super) fn attend<'a>(
        &self,
        tracer: &'a RowTracer,
        queries: Tensor<3>,
        temperature: Tensor<2>,
    ) -> [Value<'a>; CUES] {
        // No logit exceeds the temperature, so the exponentials need no shift.
        let weights = ops::exp(ops::matmul(queries, self.keys.clone()));
        let sums: [_; CUES] = tracer.vectors(ops::matmul(weights, self.values.clone()).flatten(0, 1));
        let total = sums[VALUES];
        let mut cues = sums.map(|sum| sum / total * 2.0);
        cues[VALUES] = (total.ln() - tracer.vector(temperature)) / 3.0;
        cues
    }
}

fn value(point: [f32; 2], edges: Edges) -> [f32; CUES] {
    let half_size = |axis: usize| (edges[axis + 2] - edges[axis]).max(STRIDE as f32) / 2.0;
    let [u, v] = [0, 1].map(|axis| (point[axis] - centre(edges)[axis]) / half_size(axis));
    let inside = share_inside(point, edges);
    [inside, inside * u, inside * v, inside * u * u, inside * v * v, 1.0]
}
