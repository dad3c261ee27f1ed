//! Rotated boxes on the device, and the deltas between them.

use burn::prelude::*;

use crate::ops::{RowTracer, Value, upload, values};

/// The numbers of a box, and of a delta.
pub const BOX_DIM: usize = 5;

/// A box in each row: its centre's x and y, width and height in pixels, and a clockwise angle.
/// No gradient passes through it.
///
/// A *delta* is `[B, 5]` too, as in R-CNN's box regression (Girshick et al. 2014): a shift along the
/// box's own axes, in some fraction of its sides, then the logarithms of two scale factors, then a rotation.
#[derive(Clone, Debug)]
pub struct BoxTensor(pub(crate) Tensor<2>);

impl BoxTensor {
    /// Sends boxes to the device.
    pub fn new(boxes: &[[f32; BOX_DIM]], device: &Device) -> Self {
        Self(upload(boxes.as_flattened().to_vec(), [boxes.len(), BOX_DIM], device))
    }

    /// Reads them back.
    pub fn values(&self) -> Vec<[f32; BOX_DIM]> {
        values(self.0.clone()).as_chunks().0.to_vec()
    }

    /// The boxes after `deltas`, whose shifts count in `unit` times the sides.
    pub fn apply_deltas(&self, deltas: Tensor<2>, unit: f32) -> Self {
        let tracer = RowTracer::default();
        let moved = self.trace(&tracer).apply_deltas(tracer.vectors(deltas.without_autodiff()), unit);
        Self(tracer.matrix(&moved.0))
    }

    /// The deltas that [lead](Self::apply_deltas) to `targets`: `[B, 5]`.
    pub fn deltas_to(&self, targets: &Self, unit: f32) -> Tensor<2> {
        let tracer = RowTracer::default();
        tracer.matrix(&self.trace(&tracer).deltas_to(targets.trace(&tracer), unit))
    }

    /// The first two numbers of [`deltas_to`](Self::deltas_to): `[B, 2]`.
    pub fn shifts_to(&self, targets: &Self, unit: f32) -> Tensor<2> {
        let tracer = RowTracer::default();
        tracer.matrix(&self.trace(&tracer).shifts_to(targets.trace(&tracer), unit))
    }

    pub(crate) fn trace<'a>(&self, tracer: &'a RowTracer) -> TracedBox<'a> {
        TracedBox(tracer.vectors(self.0.clone()))
    }
}

/// One row of a [`BoxTensor`], in a program.
#[derive(Clone, Copy)]
pub(crate) struct TracedBox<'a>(pub(crate) [Value<'a>; BOX_DIM]);

impl<'a> TracedBox<'a> {
    pub(crate) fn shifted(self, [along, across]: [Value<'a>; 2], unit: f32) -> Self {
        let [x, y, width, height, angle] = self.0;
        let [shift_x, shift_y] = rotate([along * width * unit, across * height * unit], angle);
        Self([x + shift_x, y + shift_y, width, height, angle])
    }

    pub(crate) fn apply_deltas(self, deltas: [Value<'a>; BOX_DIM], unit: f32) -> Self {
        let [along, across, log_width, log_height, rotation] = deltas;
        let [x, y, width, height, angle] = self.shifted([along, across], unit).0;
        Self([x, y, width * log_width.exp(), height * log_height.exp(), angle + rotation])
    }

    pub(crate) fn shifts_to(self, target: Self, unit: f32) -> [Value<'a>; 2] {
        let [x, y, width, height, angle] = self.0;
        let [along, across] = rotate([target.0[0] - x, target.0[1] - y], -angle);
        [along / (width * unit), across / (height * unit)]
    }

    pub(crate) fn deltas_to(self, target: Self, unit: f32) -> [Value<'a>; BOX_DIM] {
        let [along, across] = self.shifts_to(target, unit);
        let [log_width, log_height] = [2, 3].map(|side| (target.0[side] / self.0[side]).ln());
        [along, across, log_width, log_height, target.0[4] - self.0[4]]
    }

    /// With its centre inside an image, and each side from `min_side` to twice the image's.
    pub(crate) fn clamp(self, [image_width, image_height]: [f32; 2], min_side: f32) -> Self {
        let [x, y, width, height, angle] = self.0;
        Self([
            x.clamp(0.0, image_width),
            y.clamp(0.0, image_height),
            width.clamp(min_side, 2.0 * image_width),
            height.clamp(min_side, 2.0 * image_height),
            angle,
        ])
    }
}

fn rotate<'a>([x, y]: [Value<'a>; 2], angle: Value<'a>) -> [Value<'a>; 2] {
    let (sin, cos) = (angle.sin(), angle.cos());
    [x * cos - y * sin, y * cos + x * sin]
}
