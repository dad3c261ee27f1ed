//! The one matrix product, which also makes convolutions, all their gradients, and long sums.

use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::Sequence;

use super::kernel::{Epilogue, EpilogueLaunch, TILE_VALUES, Tiling, multiply, sum_splits};
use super::matrix::{Maps, Matrix, Windows};
use super::matrix_access::Matrix as KernelMatrix;
use crate::activation::Activation;
use crate::gpu::launch::{arg, empty, threads, units, workgroups};
use crate::gpu::source_cache::launch_cached;

/// The workgroups that a large GPU runs at once.
const RESIDENT_WORKGROUPS: usize = 264;
/// The sides of a tile, and the relative time of one step along the depth.
const TILES: [(usize, usize); 3] = [(64, 6), (32, 4), (16, 3)];
/// In those units: the start and the end of a workgroup, and a second launch.
const WORKGROUP_COST: usize = 12;
const LAUNCH_COST: usize = 200;
/// No workgroup takes more steps, since a driver resets a GPU that stays busy with one.
const MAX_STEPS: usize = 256;

/// `output = activation(scale × (left × rightᵀ + bias))`, for each of several batches.
pub(crate) struct Product<'a> {
    left: Matrix,
    right: Matrix,
    pub(crate) batches: usize,
    pub(crate) bias: Option<&'a CubeTensor>,
    pub(crate) scale: f32,
    pub(crate) activation: Activation,
    /// Where to write the sums of the rows of `right`, as one more row of the output. That is a bias's gradient.
    pub(crate) sums: Option<Matrix>,
}

impl Product<'_> {
    pub(crate) fn new(left: Matrix, right: Matrix) -> Self {
        assert_eq!(left.size()[1], right.size()[1], "the factors of a product are equally deep");
        Self { left, right, batches: 1, bias: None, scale: 1.0, activation: Activation::Identity, sums: None }
    }

    /// Writes the sum of each row of `matrix`, times `scale`, and nothing else.
    pub(crate) fn row_sums(matrix: Matrix, batches: usize, scale: f32, sums: Matrix) {
        let unused = Matrix::of(&empty(&sums.values.buffer, [1]));
        Self { batches, scale, sums: Some(sums), ..Self::new(matrix.clone(), matrix) }.launch(0, unused);
    }

    pub(crate) fn write(self, output: Matrix) {
        let rows = self.left.size()[0];
        assert_eq!(output.size(), [rows, self.right.size()[0]], "a product fits its output");
        self.launch(rows, output);
    }

    fn launch(self, left_rows: usize, output: Matrix) {
        let Self { left, right, batches, bias, scale, activation, sums } = self;
        let like = &left.values.buffer;
        let [columns, depth] = right.size();
        let rows = left_rows + usize::from(sums.is_some());
        let (side, splits) = plan(batches, [rows, columns, depth]);
        let tiling = Tiling {
            side,
            has_ones: sums.is_some(),
            is_row_major: [left.is_row_major(), right.is_row_major()],
        };
        let tiles = [rows, columns].map(|size| size.div_ceil(side));
        let steps = depth.div_ceil(TILE_VALUES / side).div_ceil(splits);
        let multiply = |outputs, epilogue| {
            let count = workgroups(splits * batches * tiles[0] * tiles[1]);
            launch_cached!(
                multiply::Multiply, &like.client, count, units();
                left.arg() => KernelMatrix,
                right.arg() => KernelMatrix,
                outputs => Sequence<KernelMatrix>,
                epilogue => Epilogue,
                left_rows => usize,
                tiles[0] => usize,
                tiles[1] => usize,
                batches => usize,
                splits => usize,
                steps => usize;
                tiling
            );
        };
        let outputs = std::iter::once(&output).chain(&sums).map(Matrix::arg).collect();
        let epilogue = EpilogueLaunch::new(bias.map(arg).into(), scale, left_rows, activation);
        if splits == 1 {
            return multiply(outputs, epilogue);
        }
        let size = batches * rows * columns;
        let partial = empty(like, [splits * size]);
        let maps = Maps::strided(&partial, [rows * columns, columns, 0, 0, 1]);
        multiply(
            [Matrix::new(Windows::pixels([rows, 1, 1, columns]), maps).arg()].into(),
            EpilogueLaunch::new(None.into(), 1.0, rows, Activation::Identity),
        );
        launch_cached!(
            sum_splits::SumSplits, &like.client, threads(size), units();
            arg(&partial) => [f32],
            outputs => Sequence<KernelMatrix>,
            epilogue => Epilogue,
            rows => usize,
            columns => usize,
            size => usize
        );
    }
}

/// The side of a tile, and the workgroups that share its depth. They depend on no adapter, and so neither do results.
fn plan(batches: usize, [rows, columns, depth]: [usize; 3]) -> (usize, usize) {
    let options = TILES.into_iter().flat_map(|(side, step_cost)| {
        let tiles = batches * rows.div_ceil(side) * columns.div_ceil(side);
        let steps = depth.div_ceil(TILE_VALUES / side);
        let fewest = steps.div_ceil(MAX_STEPS);
        [fewest, (RESIDENT_WORKGROUPS / tiles).clamp(fewest, steps)].map(|splits| {
            let waves = (tiles * splits).div_ceil(RESIDENT_WORKGROUPS);
            let second_launch = if splits > 1 { LAUNCH_COST + splits / 4 } else { 0 };
            (waves * (steps.div_ceil(splits) * step_cost + WORKGROUP_COST) + second_launch, side, splits)
        })
    });
    let (_, side, splits) = options.min().expect("there are tiles");
    (side, splits)
}
