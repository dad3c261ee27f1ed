//! Matrix products.
//!
//! The right factor is packed into panels a few vectors wide. Each element sums its terms in the
//! same order, however the work is split.

use std::ops::Range;

use pulp::Arch;
use rayon::prelude::*;

use super::matrix::{Matrix, offsets};
use super::simd::vectorised;
use super::tile::{Block, TILE_ROWS, panel_width};

/// The depth of a panel that fits the first-level cache.
const DEPTH: usize = 128;
/// The rows whose inputs and outputs fit the second-level cache.
const BAND_ROWS: usize = 384;
const FEW_ROWS: usize = 64;
const MAX_WIDTH: usize = 64;
/// Splitting fewer multiply-adds among threads gains less than it costs, and takes the core that a game's worker needs.
const MIN_PARALLEL_WORK: usize = 3 << 20;

/// Sixteen values on one cache line, so that no vector load straddles two.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([f32; 16]);

/// A right factor, packed once for many products.
pub(super) struct Packed {
    lines: Vec<Line>,
    depth: usize,
    columns: usize,
    width: usize,
}

impl Packed {
    pub(super) fn new(right: &Matrix) -> Self {
        let depth = right.rows().len();
        let columns = right.columns().len();
        let width = panel_width(columns);
        let size = columns.next_multiple_of(width) * depth;
        let mut lines: Vec<Line> = bytemuck::zeroed_vec(size.div_ceil(16));
        let panels = bytemuck::cast_slice_mut(&mut lines)[..size].par_chunks_mut(width * depth);
        panels.enumerate().with_min_len(4).for_each(|(index, panel)| {
            for (steps, part) in ranges(depth, DEPTH).zip(panel.chunks_mut(width * DEPTH)) {
                pack(right, steps, index * width..columns.min((index + 1) * width), width, part);
            }
        });
        Self { lines, depth, columns, width }
    }

    /// Adds row `i` of `left × self` to the values from `output[rows[i]]` on, on this thread.
    pub(super) fn accumulate(&self, left: &Matrix, output: &mut [f32], rows: &[usize]) {
        assert_eq!((left.rows().len(), left.columns().len()), (rows.len(), self.depth));
        let panels: &[f32] = bytemuck::cast_slice(&self.lines);
        let width = self.width;
        for band in ranges(rows.len(), BAND_ROWS) {
            for steps in ranges(self.depth, DEPTH) {
                for columns in ranges(self.columns, width) {
                    let panel =
                        &panels[columns.start * self.depth + steps.start * width..][..steps.len() * width];
                    let rows = &rows[band.clone()];
                    let band = band.clone();
                    let steps = steps.clone();
                    Arch::new().dispatch(Block { left, band, steps, panel, output, rows, columns });
                }
            }
        }
    }
}

/// `left × right` with `bias` added to each row, on all threads if it is large.
pub(super) fn product(left: &Matrix, right: &Matrix, bias: Option<&[f32]>) -> Vec<f32> {
    let height = left.rows().len();
    let count = right.columns().len();
    let threads = rayon::current_num_threads();
    assert_eq!(left.columns().len(), right.rows().len());
    let mut result = bias.map_or_else(|| vec![0.0; height * count], |bias| bias.repeat(height));
    if height * count * right.rows().len() < MIN_PARALLEL_WORK && height <= BAND_ROWS {
        add_product(left, 0, right, 0..count, &mut result);
    } else if height < FEW_ROWS && count > MAX_WIDTH {
        // Threads that split the rows would each pack all of `right`, which then is most of the work.
        let column_ranges: Vec<_> =
            ranges(count, count.div_ceil(threads).next_multiple_of(MAX_WIDTH)).collect();
        let compute = |columns: &Range<usize>| {
            let mut part: Vec<f32> =
                result.chunks(count).flat_map(|row| &row[columns.clone()]).copied().collect();
            add_product(left, 0, right, columns.clone(), &mut part);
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
        bands.for_each(|(index, output)| add_product(left, index * rows, right, 0..count, output));
    }
    result
}

/// Adds `left[first.., ..] × right[.., columns_of_right]` to `output`, whose rows are as wide as `columns_of_right`.
fn add_product(
    left: &Matrix,
    first: usize,
    right: &Matrix,
    columns_of_right: Range<usize>,
    output: &mut [f32],
) {
    let rows = &offsets(output.len() / columns_of_right.len(), columns_of_right.len());
    let width = panel_width(columns_of_right.len());
    let mut lines = [Line([0.0; 16]); DEPTH * MAX_WIDTH / 16];
    for steps in ranges(right.rows().len(), DEPTH) {
        for columns in ranges(columns_of_right.len(), width) {
            let panel = &mut bytemuck::cast_slice_mut(&mut lines)[..steps.len() * width];
            pack(
                right,
                steps.clone(),
                columns_of_right.start + columns.start..columns_of_right.start + columns.end,
                width,
                panel,
            );
            let band = first..first + rows.len();
            let steps = steps.clone();
            Arch::new().dispatch(Block { left, band, steps, panel, output, rows, columns });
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

/// Copies a block of `right` into rows of `width`. Values past the block's columns are never stored.
fn pack(right: &Matrix, steps: Range<usize>, columns: Range<usize>, width: usize, panel: &mut [f32]) {
    let values = right.values();
    let rows = &right.rows()[steps];
    let columns = &right.columns()[columns];
    if columns.windows(2).all(|pair| pair[1] == pair[0] + 1) {
        for (line, row) in panel.chunks_exact_mut(width).zip(rows) {
            line[..columns.len()].copy_from_slice(&values[row + columns[0]..][..columns.len()]);
        }
    } else {
        for (lane, column) in columns.iter().enumerate() {
            for (line, row) in panel.chunks_exact_mut(width).zip(rows) {
                line[lane] = values[row + column];
            }
        }
    }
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
            assert_eq!(product(&left, &right, Some(&bias)), expected);
            let mut output = bias.repeat(m);
            Packed::new(&right).accumulate(&left, &mut output, &offsets(m, n));
            assert_eq!(output, expected);
        }
    }
}
