//! Matrix products.
//!
//! The right factor is packed into panels a few vectors wide. Each element sums its terms in the
//! same order, however the work is split.

use std::ops::Range;

use pulp::Arch;
use rayon::prelude::*;

use super::matrix::{Matrix, are_apart, offsets};
use super::packing::{pack, pack_left};
use super::tile::{Addend, Block, Left, NextPanel, TILE_ROWS, panels};
use crate::cpu::memory::{LINE, Line};
use crate::cpu::simd::vectorised;

/// The depth of a panel that fits the first-level cache.
pub(crate) const DEPTH: usize = 128;
/// The rows whose inputs and outputs fit the second-level cache.
pub(crate) const BAND_ROWS: usize = 384;
const FEW_ROWS: usize = 64;
const MAX_WIDTH: usize = 64;
/// Splitting fewer multiply-adds among threads gains less than it costs, and takes the core that a game's worker needs.
const MIN_PARALLEL_WORK: usize = 3 << 20;

/// `left × right`, on all threads if it is large.
pub(crate) fn product(left: &Matrix, right: &Matrix) -> Vec<f32> {
    biased_product(left, right, None, |_| ())
}

/// `left × right + bias`. `finish` gets each part of it, while that is in its thread's cache.
pub(crate) fn biased_product(
    left: &Matrix,
    right: &Matrix,
    bias: Option<&[f32]>,
    finish: impl Fn(&mut [f32]) + Sync,
) -> Vec<f32> {
    let height = left.rows().len();
    let count = right.columns().len();
    let threads = rayon::current_num_threads();
    assert_eq!(left.columns().len(), right.rows().len());
    let addend = bias.map_or(Addend::Zero, Addend::Bias);
    let write = |first: usize, columns: Range<usize>, output: &mut [f32]| {
        write_product(left, first, right, columns, addend, output);
        finish(output);
    };
    // A narrow product costs as much as one that fills a vector.
    let is_small = height * count.max(16) * right.rows().len() < MIN_PARALLEL_WORK && height <= BAND_ROWS;
    if !is_small && height < FEW_ROWS && count > MAX_WIDTH {
        // Threads that split the rows would each pack all of `right`, which then is most of the work.
        let parts = Vec::from_iter(ranges(count, count.div_ceil(threads).next_multiple_of(MAX_WIDTH)));
        return by_columns(height, &parts, |part, output| write(0, parts[part].clone(), output));
    }
    let mut result = vec![0.0; height * count];
    if is_small {
        write(0, 0..count, &mut result);
    } else {
        let bands = height.div_ceil(BAND_ROWS).next_multiple_of(threads);
        let rows = height.div_ceil(bands).next_multiple_of(TILE_ROWS).max(3 * TILE_ROWS);
        let bands = result.par_chunks_mut(rows * count).enumerate();
        bands.for_each(|(index, output)| write(index * rows, 0..count, output));
    }
    result
}

/// A matrix whose columns come in `parts`. `write` fills the part with a given index, on any thread.
pub(crate) fn by_columns(
    height: usize,
    parts: &[Range<usize>],
    write: impl Fn(usize, &mut [f32]) + Sync,
) -> Vec<f32> {
    let compute = |(index, columns): (usize, &Range<usize>)| {
        let mut part = vec![0.0; height * columns.len()];
        write(index, &mut part);
        part
    };
    let computed: Vec<_> = parts.par_iter().enumerate().map(compute).collect();
    let row = |row: usize| {
        computed.iter().zip(parts).map(move |(part, columns)| &part[row * columns.len()..][..columns.len()])
    };
    Vec::from_iter((0..height).flat_map(row)).concat()
}

/// Writes `left[first.., ..] × right[.., part] + addend` to `output`, whose rows are as wide as that `part`.
fn write_product(
    left: &Matrix,
    first: usize,
    right: &Matrix,
    part: Range<usize>,
    addend: Addend,
    output: &mut [f32],
) {
    let rows = &offsets(output.len() / part.len(), part.len());
    let (band, depth) = (first..first + rows.len(), right.rows().len());
    // A tile of a transpose spans a cache line for each step, which would push the panel out.
    let packs_left = part.len() > 2 * MAX_WIDTH && depth >= DEPTH && are_apart(&left.rows()[band.clone()], 1);
    let mut tiles = Vec::new();
    let mut lines = [Line([0.0; LINE]); DEPTH * MAX_WIDTH / LINE];
    for steps in ranges(depth, DEPTH) {
        let packed;
        let left = if packs_left {
            packed = pack_left(left, band.clone(), steps.clone(), &mut tiles);
            Left { matrix: &packed, band: 0..band.len(), steps: 0..steps.len() }
        } else {
            Left { matrix: left, band: band.clone(), steps: steps.clone() }
        };
        for (columns, width) in panels(part.len()) {
            let panel = &mut bytemuck::cast_slice_mut(&mut lines)[..steps.len() * width];
            pack(right, steps.clone(), part.start + columns.start..part.start + columns.end, width, panel);
            let (step, column) =
                if columns.end < part.len() { (steps.start, columns.end) } else { (steps.end, 0) };
            let next = NextPanel {
                values: right.values(),
                start: right.columns()[part.start + column],
                rows: &right.rows()[step.min(depth - steps.len())..],
            };
            let addend = addend.of_steps(&steps).skip(part.start);
            Arch::new().dispatch(Block { left: left.clone(), panel, next, addend, output, rows, columns });
        }
    }
}

/// The gradients of a layer's weight and bias. `inputs` has a column for each row of `d_output`.
pub(crate) fn parameter_gradients(inputs: &Matrix, d_output: &Matrix) -> (Vec<f32>, Vec<f32>) {
    let (d_weight, d_bias) = (|| product(inputs, d_output), || column_sums(d_output));
    let work = inputs.rows().len() * d_output.rows().len() * d_output.columns().len();
    // The thread that ends its part of the product first takes the sums.
    if work < MIN_PARALLEL_WORK { (d_weight(), d_bias()) } else { rayon::join(d_weight, d_bias) }
}

/// The sum of the rows of `matrix`, whose columns must be adjacent in memory.
pub(crate) fn column_sums(matrix: &Matrix) -> Vec<f32> {
    let mut sums = vec![0.0; matrix.columns().len()];
    sums.par_chunks_mut(256).zip(matrix.columns().par_chunks(256)).for_each(|(sums, columns)| {
        vectorised!(for row in matrix.rows() {
            for (sum, value) in sums.iter_mut().zip(&matrix.values()[row + columns[0]..]) {
                *sum += value;
            }
        })
    });
    sums
}

pub(crate) fn ranges(end: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..end).step_by(size).map(move |start| start..end.min(start + size))
}

#[cfg(test)]
mod tests {
    use super::super::packed::Packed;
    use super::*;

    #[test]
    fn products_of_awkward_sizes_match_the_schoolbook() {
        // Small whole numbers make every sum exact.
        let numbers = |count: usize, salt: usize| {
            (0..count).map(|i| ((i * i + salt) % 7) as f32 - 3.0).collect::<Vec<_>>()
        };
        for (m, k, n) in [
            (1, 1, 1),
            (5, 3, 2),
            (7, 129, 17),
            (13, 300, 33),
            (400, 5, 131),
            (9, 128, 64),
            (3, 9, 200),
            (40, 410, 200),
        ] {
            let a = numbers(m * k, 1);
            let b = numbers(n * k, 2);
            let bias = numbers(n, 3);
            let element =
                |at: usize| bias[at % n] + (0..k).map(|s| a[at / n * k + s] * b[at % n * k + s]).sum::<f32>();
            let expected: Vec<f32> = (0..m * n).map(element).collect();
            let left = Matrix::dense(&a, k);
            let right = Matrix::dense(&b, k).transposed();
            assert_eq!(biased_product(&left, &right, Some(&bias), |_| ()), expected);
            let by_columns = Vec::from_iter((0..k * m).map(|at| a[at % m * k + at / m]));
            let transpose = Matrix::dense(&by_columns, m).transposed();
            assert_eq!(biased_product(&transpose, &right, Some(&bias), |_| ()), expected);
            assert_eq!(Packed::new(&right).few_rows(&left, &bias), expected);
            for (addend, mut output) in
                [(Addend::Output, bias.repeat(m)), (Addend::Bias(&bias), vec![f32::NAN; m * n])]
            {
                Packed::new(&right).multiply(&left, addend, &mut output, &offsets(m, n));
                assert_eq!(output, expected);
            }
        }
    }
}
