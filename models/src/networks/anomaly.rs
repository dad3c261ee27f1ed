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

/// Those of the fine and of the coarse cells.
const PROTOTYPES: [usize; 2] = [2048, 1024];
/// The coreset is chosen in a random projection of this width, which is faster and keeps distances nearly.
const PROJECTION: usize = 64;
/// The factor on the prototypes' shifts, which sets how fast they learn.
const SHIFT_GAIN: f32 = 0.05;
/// The weight of the mean of a coarse cell's neighbourhood, beside its own.
const CONTEXT: f32 = 2.0;

/// Prototypes of the cells of good images, in the encoder's last two maps. Fine cells tell textures, and coarse ones parts.
#[derive(Module, Debug)]
pub struct AnomalyNet {
    levels: [Prototypes; 2],
}

/// They start as a coreset of a sample, and then move to fit all images.
#[derive(Module, Debug)]
struct Prototypes {
    seeds: Param<Tensor<2>>,
    shifts: Param<Tensor<2>>,
}

impl AnomalyNet {
    /// The pixels from one fine cell to the next, and from one coarse cell.
    pub const STRIDES: [usize; 2] = [1 << (STAGES - 1), 1 << STAGES];

    /// [Fit](Self::fit) it before it trains.
    pub fn new(encoder: &dyn Encoder, device: &Device) -> Self {
        let level = |level: usize| {
            let shape = [PROTOTYPES[level], encoder.channels()[STAGES - 2 + level]];
            let zeros = || Param::from_tensor(Tensor::zeros(shape, device));
            Prototypes { seeds: zeros(), shifts: zeros() }
        };
        Self { levels: [0, 1].map(level) }
    }

    /// The fine and the coarse cells, each as `[B × rows × columns, C]`.
    pub fn cells(Features { mut maps, .. }: Features) -> [Tensor<2>; 2] {
        let blurred =
            |map| avg_pool2d(map, AvgPoolOptions::new([3; 2]).with_stride([1; 2]).with_padding([1; 2]));
        // The root keeps a few strong channels from deciding.
        let coarse = relu(maps.remove(STAGES - 1).without_autodiff()).sqrt();
        let fine = maps.remove(STAGES - 2).without_autodiff();
        [blurred(blurred(fine)), blurred(coarse.clone()) * CONTEXT + coarse]
            .map(|map| directions(map.permute([0, 2, 3, 1]).flatten(0, 2)))
    }

    /// Chooses its prototypes among some [`cells`](Self::cells).
    pub fn fit(&mut self, cells: [Tensor<2>; 2], rng: &mut impl Rng) {
        for ((level, cells), count) in self.levels.iter_mut().zip(cells).zip(PROTOTYPES) {
            let ([_, channels], device) = (cells.dims(), cells.device());
            let projection = weights([channels, PROJECTION], channels, 1.0, rng, &device);
            let projected = values(matmul(cells.clone(), constant(&projection)));
            let chosen = coreset(&Vec::from_iter(projected.chunks(PROJECTION)), count);
            assign(&mut level.seeds, values(cells.select(0, indices(chosen, &device))));
        }
    }

    /// `[N, 1]` for each level: how far each of some [`cells`](Self::cells) lies from the nearest prototype.
    pub fn distances(&self, cells: [Tensor<2>; 2]) -> [Tensor<2>; 2] {
        std::array::from_fn(|level| {
            let Prototypes { seeds, shifts } = &self.levels[level];
            nearest_distances(cells[level].clone(), directions(shifts.val() * SHIFT_GAIN + constant(seeds)))
        })
    }

    /// The multiply-adds for so many fine and coarse cells.
    pub fn multiply_adds(&self, cells: [usize; 2]) -> usize {
        self.levels.iter().zip(cells).map(|(level, cells)| cells * level.seeds.num_params()).sum()
    }
}
