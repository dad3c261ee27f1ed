//! Finds what is unlike the images of one class, as PatchCore does (Roth et al. 2022).

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::activation::relu;
use burn::tensor::module::avg_pool2d;
use burn::tensor::ops::AvgPoolOptions;
use rand::Rng;

use crate::encoder::{Encoder, Features, STAGES};
use crate::nn::init::weights;
use crate::nn::normalisation::{assign, constant};
use crate::nn::prototypes::{coreset, directions, nearest_distances};
use crate::ops::{indices, matmul, values};

const PROTOTYPES: usize = 1024;
/// The coreset is chosen in a random projection of this width, which is faster and keeps distances nearly.
const PROJECTION: usize = 64;
/// The factor on the prototypes' shifts, which sets how fast they learn.
const SHIFT_GAIN: f32 = 0.05;
/// The weight of the mean of a cell's neighbourhood, beside its own.
const CONTEXT: f32 = 2.0;

/// Prototypes of the cells of good images. They start as a coreset of a sample, and then move to fit all images.
#[derive(Module, Debug)]
pub struct AnomalyNet {
    seeds: Param<Tensor<2>>,
    shifts: Param<Tensor<2>>,
}

impl AnomalyNet {
    /// The pixels from one cell to the next.
    pub const STRIDE: usize = 1 << STAGES;

    /// [Fit](Self::fit) it before it trains.
    pub fn new(encoder: &dyn Encoder, device: &Device) -> Self {
        let zeros =
            || Param::from_tensor(Tensor::zeros([PROTOTYPES, encoder.channels()[STAGES - 1]], device));
        Self { seeds: zeros(), shifts: zeros() }
    }

    /// `[B × rows × columns, C]`: the cells of the last map. The root keeps a few strong channels from deciding.
    pub fn cells(Features { mut maps, .. }: Features) -> Tensor<2> {
        let map = relu(maps.remove(STAGES - 1).without_autodiff()).sqrt();
        let context =
            avg_pool2d(map.clone(), AvgPoolOptions::new([3; 2]).with_stride([1; 2]).with_padding([1; 2]));
        directions((map + context * CONTEXT).permute([0, 2, 3, 1]).flatten(0, 2))
    }

    /// Chooses its prototypes among some [`cells`](Self::cells).
    pub fn fit(&mut self, cells: Tensor<2>, rng: &mut impl Rng) {
        let ([_, channels], device) = (cells.dims(), cells.device());
        let projection = weights([channels, PROJECTION], channels, 1.0, rng, &device);
        let projected = values(matmul(cells.clone(), constant(&projection)));
        let chosen = coreset(&Vec::from_iter(projected.chunks(PROJECTION)), PROTOTYPES);
        assign(&mut self.seeds, values(cells.select(0, indices(chosen, &device))));
    }

    /// `[N, 1]`: how far each of some [`cells`](Self::cells) lies from the nearest prototype.
    pub fn distances(&self, cells: Tensor<2>) -> Tensor<2> {
        nearest_distances(cells, directions(self.shifts.val() * SHIFT_GAIN + constant(&self.seeds)))
    }

    /// The multiply-adds for so many cells.
    pub fn multiply_adds(&self, cells: usize) -> usize {
        cells * self.seeds.num_params()
    }
}
