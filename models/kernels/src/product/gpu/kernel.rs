//! The tiled product. A thread sums 4×4 outputs, so that in a small tile several threads share the depth of each.

use cubecl::prelude::*;

use super::matrix_access::{Matrix, Place, column_place, join, read, row_place, write};
use crate::activation::Activation;
use crate::gpu::launch::UNITS;

/// The values of each factor that a workgroup holds at a time: four for each thread.
pub(crate) const TILE_VALUES: usize = 4 * UNITS;

type Four = Vector<f32, Const<4>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tiling {
    /// 16, 32 or 64.
    pub(crate) side: usize,
    /// Whether a row of ones follows the left factor.
    pub(crate) has_ones: bool,
    /// Of each factor. Neighbouring threads read neighbouring memory.
    pub(crate) is_row_major: [bool; 2],
}

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Epilogue {
    bias: ComptimeOption<Box<[f32]>>,
    scale: f32,
    /// The row that goes to the second output, if there is one.
    sums_row: usize,
    #[cube(comptime)]
    activation: Activation,
}

#[cube]
fn finish(
    outputs: &mut Sequence<Matrix>,
    epilogue: &Epilogue,
    batch: usize,
    row: usize,
    column: usize,
    sum: f32,
) {
    let mut value = sum;
    #[comptime]
    if let ComptimeOption::Some(bias) = &epilogue.bias {
        value += bias[usize::min(column, bias.len() - 1)];
    }
    value *= epilogue.scale;
    if row < epilogue.sums_row {
        write(outputs.index_mut(0usize), batch, row, column, value, epilogue.activation);
    }
    if comptime!(outputs.len() == 2) {
        if row == epilogue.sums_row {
            write(outputs.index_mut(1usize), batch, 0, column, value, epilogue.activation);
        }
    }
}

/// What one thread reads of a factor's tile: four rows, at one depth.
#[derive(CubeType)]
struct Share {
    first_row: usize,
    rows: Sequence<Place>,
    depth: usize,
    /// Its place in shared memory.
    slot: usize,
}

#[cube]
fn share(matrix: &Matrix, tile: usize, #[comptime] side: usize, #[comptime] is_row_major: bool) -> Share {
    let unit = UNIT_POS as usize;
    let groups = comptime!(side / 4);
    let depths = comptime!(TILE_VALUES / side);
    let group = if comptime!(is_row_major) { unit / depths } else { unit % groups };
    let depth = if comptime!(is_row_major) { unit % depths } else { unit / groups };
    let first_row = tile * side + 4 * group;
    let mut rows = Sequence::<Place>::new();
    #[unroll]
    for i in 0..4usize {
        rows.push(row_place(matrix, first_row + i));
    }
    // The odd pitch keeps threads that differ in depth from writing to one bank.
    Share { first_row, rows, depth, slot: depth * (groups + 1) + group }
}

#[cube]
fn load(
    matrix: &Matrix,
    share: &Share,
    batch: usize,
    start: usize,
    ones_row: usize,
    #[comptime] has_ones: bool,
) -> Four {
    let column = column_place(matrix, start + share.depth);
    let mut values = Four::new(0.0f32);
    #[unroll]
    for i in 0..4usize {
        let mut value = read(matrix, batch, &join(matrix, share.rows.index(i), &column));
        if comptime!(has_ones) {
            value = select(share.first_row + i == ones_row, 1.0, value);
        }
        values.insert(i, value);
    }
    values
}

/// Each split takes so many `steps` along the depth, and writes to batches of its own.
#[cube(launch)]
pub(crate) fn multiply(
    left: &Matrix,
    right: &Matrix,
    outputs: &mut Sequence<Matrix>,
    epilogue: &Epilogue,
    left_rows: usize,
    tiles_down: usize,
    tiles_across: usize,
    batches: usize,
    splits: usize,
    steps: usize,
    #[comptime] tiling: Tiling,
) {
    let side = comptime!(tiling.side);
    let groups = comptime!(side / 4);
    let pitch = comptime!(groups + 1);
    let depths = comptime!(TILE_VALUES / side);
    // The threads of a slice cover the tile once, over a part of its depth.
    let slice_units = comptime!(groups * groups);
    let slices = comptime!(UNITS / slice_units);
    let slice_depth = comptime!(depths / slices);

    let tile_column = CUBE_POS % tiles_across;
    let tile_row = CUBE_POS / tiles_across % tiles_down;
    let output_batch = CUBE_POS / (tiles_across * tiles_down);
    let batch = output_batch % batches;
    let split = output_batch / batches;
    let left_share = share(left, tile_row, side, comptime!(tiling.is_row_major[0]));
    let right_share = share(right, tile_column, side, comptime!(tiling.is_row_major[1]));

    let unit = UNIT_POS as usize;
    let first_slot = unit / slice_units * comptime!(slice_depth * pitch);
    let left_slot = first_slot + unit % slice_units / groups;
    let right_slot = first_slot + unit % groups;
    let mut left_tile = Shared::<[Four]>::new_slice(comptime!(depths * pitch));
    let mut right_tile = Shared::<[Four]>::new_slice(comptime!(depths * pitch));
    let mut sums = Array::<Four>::new(4usize);
    #[unroll]
    for i in 0..4usize {
        sums[i] = Four::new(0.0f32);
    }

    let start = split * steps * depths;
    let mut next_left = load(left, &left_share, batch, start, left_rows, tiling.has_ones);
    let mut next_right = load(right, &right_share, batch, start, 0, false);
    for step in 0..steps {
        left_tile[left_share.slot] = next_left;
        right_tile[right_share.slot] = next_right;
        sync_cube();
        // These arrive while the tile is multiplied.
        let next = start + (step + 1) * depths;
        next_left = load(left, &left_share, batch, next, left_rows, tiling.has_ones);
        next_right = load(right, &right_share, batch, next, 0, false);
        #[unroll]
        for depth in 0..slice_depth {
            let column = left_tile[left_slot + depth * pitch];
            let row = right_tile[right_slot + depth * pitch];
            #[unroll]
            for i in 0..4usize {
                sums[i] += Four::new(column.extract(i)) * row;
            }
        }
        sync_cube();
    }

    // Through shared memory the slices are summed, and neighbouring threads come to write neighbouring outputs.
    let mut partial = Shared::<[f32]>::new_slice(TILE_VALUES);
    let slice_values = comptime!(4 * slice_units);
    #[unroll]
    for i in 0..4usize {
        #[unroll]
        for j in 0..4usize {
            partial[4 * unit + j] = sums[i].extract(j);
        }
        sync_cube();
        for at in range_stepped(unit, slice_values, UNITS) {
            let mut sum = 0.0f32;
            #[unroll]
            for slice in 0..slices {
                sum += partial[slice * slice_values + at];
            }
            if split < splits {
                let row = tile_row * side + at / side * 4 + i;
                finish(outputs, epilogue, output_batch, row, tile_column * side + at % side, sum);
            }
        }
        sync_cube();
    }
}

/// `partial` holds `size` values of each split.
#[cube(launch)]
pub(crate) fn sum_splits(
    partial: &[f32],
    outputs: &mut Sequence<Matrix>,
    epilogue: &Epilogue,
    rows: usize,
    columns: usize,
    size: usize,
) {
    let at = ABSOLUTE_POS;
    if at < size {
        let mut sum = 0.0f32;
        for split in 0..partial.len() / size {
            sum += partial[split * size + at];
        }
        finish(outputs, epilogue, at / (rows * columns), at / columns % rows, at % columns, sum);
    }
}
