//! Boxes on the device, and moves between them.

use burn::prelude::*;

/// The numbers of a pose, and of a move.
pub const BOX_DIM: usize = 5;

/// A box in each row: x, y, width and height in pixels, and a clockwise angle. No gradient passes through it.
///
/// A *move* is `[rows, 5]` too: a shift along the box's own axes, in some share of its sides, then the
/// logarithms of two stretches, then a turn.
#[derive(Clone, Debug)]
pub struct BoxTensor(pub(crate) Tensor<2>);

impl BoxTensor {
    /// Sends poses to the device.
    pub fn new(poses: &[[f32; BOX_DIM]], device: &Device) -> Self {
        Self(Tensor::from_data(
            TensorData::new(poses.as_flattened().to_vec(), [poses.len(), BOX_DIM]),
            device,
        ))
    }

    /// Reads them back.
    pub fn values(&self) -> Vec<[f32; BOX_DIM]> {
        crate::ops::values(self.0.clone()).as_chunks().0.to_vec()
    }

    pub(crate) fn centres(&self) -> Tensor<2> {
        self.0.clone().narrow(1, 0, 2)
    }

    pub(crate) fn sizes(&self) -> Tensor<2> {
        self.0.clone().narrow(1, 2, 2)
    }

    pub(crate) fn angles(&self) -> Tensor<2> {
        self.0.clone().narrow(1, 4, 1)
    }

    /// The poses after `moves`, whose shifts count in `unit` times the sides.
    pub fn moved(&self, moves: Tensor<2>, unit: f32) -> Self {
        let moves = Self(moves.without_autodiff());
        let shift = turned(moves.centres() * self.sizes() * unit, self.angles());
        let parts =
            vec![self.centres() + shift, self.sizes() * moves.sizes().exp(), self.angles() + moves.angles()];
        Self(Tensor::cat(parts, 1))
    }

    /// The moves that [lead](Self::moved) to `targets`.
    pub fn towards(&self, targets: &Self, unit: f32) -> Tensor<2> {
        let shift = turned(targets.centres() - self.centres(), -self.angles()) / (self.sizes() * unit);
        Tensor::cat(vec![shift, (targets.sizes() / self.sizes()).log(), targets.angles() - self.angles()], 1)
    }

    /// With each centre inside an image, and each side from `least` to twice the image's.
    pub(crate) fn kept_within(self, [width, height]: [f32; 2], least: f32) -> Self {
        let row = |values: [f32; BOX_DIM]| Self::new(&[values], &self.0.device()).0.expand(self.0.shape());
        let (low, high) = (
            row([0.0, 0.0, least, least, f32::MIN]),
            row([width, height, 2.0 * width, 2.0 * height, f32::MAX]),
        );
        Self(self.0.min_pair(high).max_pair(low))
    }
}

/// A move that only shifts, from `[rows, 2]`.
pub(crate) fn shifts(shifts: Tensor<2>) -> Tensor<2> {
    let rest = Tensor::zeros([shifts.dims()[0], BOX_DIM - 2], &shifts.device());
    Tensor::cat(vec![shifts, rest], 1)
}

fn turned(vectors: Tensor<2>, angles: Tensor<2>) -> Tensor<2> {
    let (x, y) = (vectors.clone().narrow(1, 0, 1), vectors.clone().narrow(1, 1, 1));
    vectors * angles.clone().cos() + Tensor::cat(vec![-y, x], 1) * angles.sin()
}
