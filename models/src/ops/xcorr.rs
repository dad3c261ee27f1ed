//! Square maps, each to be searched with a filter of its own.

use burn::prelude::*;

use super::Kernels;
use super::cpu::xcorr::{Part, scan};
use super::transfer::indices;

/// The sides of a map and of its filter. Both hold their channels last.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    pub(crate) side: usize,
    pub(crate) filter: usize,
    pub(crate) channels: usize,
}

impl Grid {
    /// The places of the filter along one side.
    pub(crate) fn places(self) -> usize {
        self.side - self.filter + 1
    }
}

pub(crate) enum Xcorr {
    Fused(Grid, Tensor<2>),
    /// Every window, copied out: `[rows, places², filter² × channels]`.
    Plain(Tensor<3>),
}

impl Xcorr {
    /// `maps` is `[rows, side, side, channels]`.
    pub(crate) fn new(maps: Tensor<4>, grid: Grid, kernels: Kernels) -> Self {
        let device = maps.device();
        if kernels.fuses_on_cpu(&device) {
            return Self::Fused(grid, maps.flatten(1, 3));
        }
        let square = |count: usize| (0..count * count).map(move |at| at / count * grid.side + at % count);
        let cells =
            square(grid.places()).flat_map(|corner| square(grid.filter).map(move |cell| corner + cell));
        let windows = maps.flatten::<3>(1, 2).select(1, indices(cells, &device));
        Self::Plain(windows.reshape([0, grid.places().pow(2) as i32, -1]))
    }

    /// Each window's product with its filter: `[rows, filter² × channels]` to `[rows, places²]`.
    pub(crate) fn scores(&self, filters: Tensor<2>) -> Tensor<2> {
        match self {
            Self::Fused(grid, maps) => scan(*grid, Part::Scores, maps.clone(), filters),
            Self::Plain(windows) => windows.clone().matmul(filters.unsqueeze_dim(2)).squeeze_dim(2),
        }
    }

    /// The sum of the windows, each times its weight: the transpose of [`scores`](Self::scores).
    pub(crate) fn blend(&self, weights: Tensor<2>) -> Tensor<2> {
        match self {
            Self::Fused(grid, maps) => scan(*grid, Part::Filter, maps.clone(), weights),
            Self::Plain(windows) => weights.unsqueeze_dim::<3>(1).matmul(windows.clone()).squeeze_dim(1),
        }
    }
}
