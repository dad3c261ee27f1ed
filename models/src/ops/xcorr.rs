//! Cross-correlation of each example's feature map with a filter of its own.

use burn::prelude::*;

use super::cpu::xcorr::{Operand, xcorr};
use super::kernels::Kernels;
use super::shapes::XcorrShape;
use super::transfer::indices;

/// A batch of feature maps, ready to be correlated.
#[derive(Clone)]
pub(crate) enum Xcorr {
    Fused(XcorrShape, Tensor<2>),
    /// Every window, copied out as im2col does: `[B, positions², filter² × C]`.
    Plain(Tensor<3>),
}

impl Xcorr {
    /// `maps` is `[B, side, side, C]`.
    pub(crate) fn new(maps: Tensor<4>, shape: XcorrShape, kernels: Kernels) -> Self {
        let device = maps.device();
        if kernels.fuses_on_cpu(&device) {
            return Self::Fused(shape, maps.flatten(1, 3));
        }
        let square = |side: usize| (0..side * side).map(move |at| at / side * shape.side + at % side);
        let cells =
            square(shape.positions()).flat_map(|corner| square(shape.filter).map(move |cell| corner + cell));
        let windows = maps.flatten::<3>(1, 2).select(1, indices(cells, &device));
        Self::Plain(windows.reshape([0, shape.positions().pow(2) as i32, -1]))
    }

    /// Each window's product with its filter: `[B, filter² × C]` to `[B, positions²]`.
    pub(crate) fn response(&self, filters: Tensor<2>) -> Tensor<2> {
        match self {
            Self::Fused(shape, maps) => xcorr(*shape, Operand::Response, maps.clone(), filters),
            Self::Plain(windows) => windows.clone().matmul(filters.unsqueeze_dim(2)).squeeze_dim(2),
        }
    }

    /// The transpose of [`response`](Self::response): the sum of the windows, each times its weight.
    pub(crate) fn transposed(&self, weights: Tensor<2>) -> Tensor<2> {
        match self {
            Self::Fused(shape, maps) => xcorr(*shape, Operand::Filter, maps.clone(), weights),
            Self::Plain(windows) => weights.unsqueeze_dim::<3>(1).matmul(windows.clone()).squeeze_dim(1),
        }
    }
}
