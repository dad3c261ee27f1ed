//! Matrix products.
//!
//! The right factor is packed into panels a few vectors wide. Each element sums its terms in the
//! same order, however the work is split.

use std::ops::Range;

use pulp::Arch;
use rayon::prelude::*;

use super::matrix::{Matrix, offsets};
use super::memory::{LINE, unwritten};
use super::packing::{are_adjacent, pack, pack_left};
use super::simd::vectorised;
use super::tile::{Addend, Block, NextPanel, TILE_ROWS, panels};

/// The depth of a panel that fits the first-level cache.
const DEPTH: usize = 128;
/// The rows whose inputs and outputs fit the second-level cache.
const BAND_ROWS: usize = 384;
const FEW_ROWS: usize = 64;
const MAX_WIDTH: usize = 64;
/// Splitting fewer multiply-adds among threads gains less than it costs, and takes the core that a game's worker needs.
pub(super) const MIN_PARALLEL_WORK: usize = 3 << 20;
/// Likewise for values that are only copied.
const MIN_PARALLEL_VALUES: usize = 1 << 15;

/// The values on one cache line, so that no vector load straddles two.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([f32; LINE]);

/// A right factor, packed once for many products. Its blocks lie in the order in which they are read.
pub(super) struct Packed {
    lines: Vec<Line>,
    depth: usize,
    columns: usize,
    /// Where the rows of a panel start.
    panel_rows: Vec<usize>,
}

impl Packed {
    pub(super) fn new(right: &Matrix) -> Self {
        let depth = right.rows().len();
        let columns = right.columns().len();
        let width: usize = panels(columns).map(|(_, width)| width).sum();
        let mut lines: Vec<Line> = bytemuck::zeroed_vec((width * depth).div_ceil(LINE));
        let slabs = bytemuck::cast_slice_mut(&mut lines)[..width * depth].par_chunks_mut(width * DEPTH);
        slabs.enumerate().with_min_len(MIN_PARALLEL_VALUES.div_ceil(width * DEPTH)).for_each(
            |(index, slab)| {
                let steps = index * DEPTH..depth.min((index + 1) * DEPTH);
                for (columns, width) in panels(columns) {
                    let panel = &mut slab[columns.start * steps.len()..][..width * steps.len()];
                    pack(right, steps.clone(), columns, width, panel);
                }
            },
        );
        Self { lines, depth, columns, panel_rows: offsets(depth.min(DEPTH), width / panels(columns).count()) }
    }

    /// Writes row `i` of `left × self + addend` to the values from `output[rows[i]]` on, on this thread.
    pub(super) fn multiply(&self, left: &Matrix, addend: Addend, output: &mut [f32], rows: &[usize]) {
        assert_eq!((left.rows().len(), left.columns().len()), (rows.len(), self.depth));
        for band in ranges(rows.len(), BAND_ROWS) {
            let mut blocks: &[f32] = bytemuck::cast_slice(&self.lines);
            for steps in ranges(self.depth, DEPTH) {
                for (columns, width) in panels(self.columns) {
                    let panel = blocks.split_off(..steps.len() * width).expect("each block was packed");
                    let (addend, rows) = (addend.of_steps(&steps), &rows[band.clone()]);
                    let (band, steps) = (band.clone(), steps.clone());
                    let next = NextPanel { values: blocks, start: 0, rows: &self.panel_rows };
                    Arch::new().dispatch(Block {
                        left,
                        band,
                        steps,
                        panel,
                        next,
                        addend,
                        output,
                        rows,
                        columns,
                    });
                }
            }
        }
    }
}

/// `left × right`, on all threads if it is large.
pub(super) fn product(left: &Matrix, right: &Matrix) -> Vec<f32> {
    biased_product(left, right, None, |_| ())
}

/// The same with `bias` added to each row. `finish` then gets each part, while that is in its thread's cache.
#[allow(unsafe_code)]
pub(super) fn biased_product(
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
    // SAFETY: each branch writes all of it, and a block whose addend is not the output reads none of that.
    let mut result = unsafe { unwritten(height * count) };
    // A narrow product costs as much as one that fills a vector.
    if height * count.max(16) * right.rows().len() < MIN_PARALLEL_WORK && height <= BAND_ROWS {
        write(0, 0..count, &mut result);
    } else if height < FEW_ROWS && count > MAX_WIDTH {
        // Threads that split the rows would each pack all of `right`, which then is most of the work.
        let column_ranges: Vec<_> =
            ranges(count, count.div_ceil(threads).next_multiple_of(MAX_WIDTH)).collect();
        let compute = |columns: &Range<usize>| {
            let mut part = vec![0.0; height * columns.len()];
            write(0, columns.clone(), &mut part);
            part
        };
        for (part, columns) in
            column_ranges.par_iter().map(compute).collect::<Vec<_>>().iter().zip(column_ranges)
        {
            for (row, values) in result.chunks_mut(count).zip(part.chunks(columns.len())) {
                row[columns.clone()].copy_from_slice(values);
            }
        }
    } else {
        let bands = height.div_ceil(BAND_ROWS).next_multiple_of(threads);
        let rows = height.div_ceil(bands).next_multiple_of(TILE_ROWS).max(3 * TILE_ROWS);
        let bands = result.par_chunks_mut(rows * count).enumerate();
        bands.for_each(|(index, output)| write(index * rows, 0..count, output));
    }
    result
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
    let packs_left = part.len() > 2 * MAX_WIDTH && depth >= DEPTH && are_adjacent(&left.rows()[band.clone()]);
    let mut tiles = Vec::new();
    let mut lines = [Line([0.0; LINE]); DEPTH * MAX_WIDTH / LINE];
    for steps in ranges(depth, DEPTH) {
        let packed = packs_left.then(|| pack_left(left, band.clone(), steps.clone(), &mut tiles));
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
            let (left, band, steps) = match &packed {
                Some(packed) => (packed, 0..band.len(), 0..steps.len()),
                None => (left, band.clone(), steps.clone()),
            };
            Arch::new().dispatch(Block { left, band, steps, panel, next, addend, output, rows, columns });
        }
    }
}

/// The sum of the rows of `matrix`, whose columns must be adjacent in memory.
pub(super) fn column_sums(matrix: &Matrix) -> Vec<f32> {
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

fn ranges(end: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..end).step_by(size).map(move |start| start..end.min(start + size))
}

#[cfg(test)]
mod tests {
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
            for (addend, mut output) in
                [(Addend::Output, bias.repeat(m)), (Addend::Bias(&bias), vec![f32::NAN; m * n])]
            {
                Packed::new(&right).multiply(&left, addend, &mut output, &offsets(m, n));
                assert_eq!(output, expected);
            }
        }
    }
}
