//! Cross-correlation of each example's feature map with a filter of its own.

mod cpu;
#[cfg(feature = "wgpu")]
mod gpu;

use burn::prelude::*;

use crate::choice::Target;
use crate::shapes::XcorrShape;
use crate::tensors::{Change, Tensors};
use crate::transfer::indices;
use cpu::{Operand, xcorr};

/// A batch of feature maps, ready to be correlated.
#[derive(Clone)]
pub struct Xcorr(Maps);

#[derive(Clone)]
enum Maps {
    Cpu(XcorrShape, Tensor<2>),
    #[cfg(feature = "wgpu")]
    Gpu(XcorrShape, Tensor<4>),
    /// Every window, copied out as im2col does: `[B, positions², filter² × C]`.
    Plain(Tensor<3>),
}

impl Tensors for Xcorr {
    fn replace_each(&mut self, change: &mut Change) {
        match &mut self.0 {
            Maps::Cpu(_, maps) => maps.replace_each(change),
            #[cfg(feature = "wgpu")]
            Maps::Gpu(_, maps) => maps.replace_each(change),
            Maps::Plain(windows) => windows.replace_each(change),
        }
    }
}

impl Xcorr {
    /// `maps` is `[B, side, side, C]`.
    pub fn new(maps: Tensor<4>, shape: XcorrShape) -> Self {
        let device = maps.device();
        match Target::of(&device) {
            Target::Plain => {}
            Target::Cpu => return Self(Maps::Cpu(shape, maps.flatten(1, 3))),
            #[cfg(feature = "wgpu")]
            Target::Gpu => return Self(Maps::Gpu(shape, maps)),
        }
        let square = |side: usize| (0..side * side).map(move |at| at / side * shape.side + at % side);
        let cells =
            square(shape.positions()).flat_map(|corner| square(shape.filter).map(move |cell| corner + cell));
        let windows = maps.flatten::<3>(1, 2).select(1, indices(cells, &device));
        Self(Maps::Plain(windows.reshape([0, shape.positions().pow(2) as i32, -1])))
    }

    /// Each window's product with its filter: `[B, filter² × C]` to `[B, positions²]`.
    pub fn response(&self, filters: Tensor<2>) -> Tensor<2> {
        match &self.0 {
            Maps::Cpu(shape, maps) => xcorr(*shape, Operand::Response, maps.clone(), filters),
            #[cfg(feature = "wgpu")]
            Maps::Gpu(shape, maps) => gpu::response(*shape, maps.clone(), filters),
            Maps::Plain(windows) => windows.clone().matmul(filters.unsqueeze_dim(2)).squeeze_dim(2),
        }
    }

    /// The transpose of [`response`](Self::response): the sum of the windows, each times its weight.
    pub fn transposed(&self, weights: Tensor<2>) -> Tensor<2> {
        match &self.0 {
            Maps::Cpu(shape, maps) => xcorr(*shape, Operand::Filter, maps.clone(), weights),
            #[cfg(feature = "wgpu")]
            Maps::Gpu(shape, maps) => gpu::transposed(*shape, maps.clone(), weights),
            Maps::Plain(windows) => weights.unsqueeze_dim::<3>(1).matmul(windows.clone()).squeeze_dim(1),
        }
    }
}
