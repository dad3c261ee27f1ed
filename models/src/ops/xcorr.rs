//! Cross-correlation of each example's feature map with a filter of its own.

use burn::prelude::*;

use super::cpu::xcorr::{Operand, xcorr};
#[cfg(feature = "wgpu")]
use super::gpu;
use super::kernels::{Kernels, Target};
use super::shapes::XcorrShape;
use super::transfer::indices;

/// A batch of feature maps, ready to be correlated.
#[derive(Clone)]
pub(crate) enum Xcorr {
    Cpu(XcorrShape, Tensor<2>),
    #[cfg(feature = "wgpu")]
    Gpu(XcorrShape, Tensor<4>),
    /// Every window, copied out as im2col does: `[B, positions², filter² × C]`.
    Plain(Tensor<3>),
}

impl Xcorr {
    /// `maps` is `[B, side, side, C]`.
    pub(crate) fn new(maps: Tensor<4>, shape: XcorrShape, kernels: Kernels) -> Self {
        let device = maps.device();
        match kernels.target(&device) {
            Target::Plain => {}
            Target::Cpu => return Self::Cpu(shape, maps.flatten(1, 3)),
            #[cfg(feature = "wgpu")]
            Target::Gpu => return Self::Gpu(shape, maps),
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
            Self::Cpu(shape, maps) => xcorr(*shape, Operand::Response, maps.clone(), filters),
            #[cfg(feature = "wgpu")]
            Self::Gpu(shape, maps) => gpu::xcorr::response(*shape, maps.clone(), filters),
            Self::Plain(windows) => windows.clone().matmul(filters.unsqueeze_dim(2)).squeeze_dim(2),
        }
    }

    /// The transpose of [`response`](Self::response): the sum of the windows, each times its weight.
    pub(crate) fn transposed(&self, weights: Tensor<2>) -> Tensor<2> {
        match self {
            Self::Cpu(shape, maps) => xcorr(*shape, Operand::Filter, maps.clone(), weights),
            #[cfg(feature = "wgpu")]
            Self::Gpu(shape, maps) => gpu::xcorr::transposed(*shape, maps.clone(), weights),
            Self::Plain(windows) => weights.unsqueeze_dim::<3>(1).matmul(windows.clone()).squeeze_dim(1),
        }
    }
}
