//! Rotated boxes on the device, and the deltas between them.

use burn::prelude::*;

use crate::ops::{upload, values};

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

    pub(crate) fn centres(&self) -> Tensor<2> {
        self.0.clone().narrow(1, 0, 2)
    }

    fn sizes(&self) -> Tensor<2> {
        self.0.clone().narrow(1, 2, 2)
    }

    fn angles(&self) -> Tensor<2> {
        self.0.clone().narrow(1, 4, 1)
    }

    /// The boxes after `deltas`, whose shifts count in `unit` times the sides.
    pub fn apply_deltas(&self, deltas: Tensor<2>, unit: f32) -> Self {
        let deltas = Self(deltas.without_autodiff());
        let centres = self.centres() + rotate(deltas.centres() * self.sizes() * unit, self.angles());
        let sizes = self.sizes() * deltas.sizes().exp();
        let angles = self.angles() + deltas.angles();
        Self(Tensor::cat(vec![centres, sizes, angles], 1))
    }

    /// The deltas that [lead](Self::apply_deltas) to `targets`: `[B, 5]`.
    pub fn deltas_to(&self, targets: &Self, unit: f32) -> Tensor<2> {
        let shifts = self.shifts_to(targets, unit);
        let log_scales = (targets.sizes() / self.sizes()).log();
        let rotations = targets.angles() - self.angles();
        Tensor::cat(vec![shifts, log_scales, rotations], 1)
    }

    /// The first two numbers of [`deltas_to`](Self::deltas_to): `[B, 2]`.
    pub fn shifts_to(&self, targets: &Self, unit: f32) -> Tensor<2> {
        rotate(targets.centres() - self.centres(), -self.angles()) / (self.sizes() * unit)
    }

    /// With each centre inside an image, and each side from `min_side` to twice the image's.
    pub(crate) fn clamp(self, [width, height]: [f32; 2], min_side: f32) -> Self {
        let broadcast = |row: [f32; BOX_DIM]| Self::new(&[row], &self.0.device()).0.expand(self.0.shape());
        let low = broadcast([0.0, 0.0, min_side, min_side, f32::MIN]);
        let high = broadcast([width, height, 2.0 * width, 2.0 * height, f32::MAX]);
        Self(self.0.min_pair(high).max_pair(low))
    }
}

/// Deltas that only shift: `[B, 2]` to `[B, 5]`.
pub(crate) fn shifts_as_deltas(shifts: Tensor<2>) -> Tensor<2> {
    let rest = Tensor::zeros([shifts.dims()[0], BOX_DIM - 2], &shifts.device());
    Tensor::cat(vec![shifts, rest], 1)
}

fn rotate(vectors: Tensor<2>, angles: Tensor<2>) -> Tensor<2> {
    let x = vectors.clone().narrow(1, 0, 1);
    let y = vectors.clone().narrow(1, 1, 1);
    vectors * angles.clone().cos() + Tensor::cat(vec![-y, x], 1) * angles.sin()
}
