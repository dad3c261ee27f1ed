//! Matrix products.
//!
//! The right factor is packed into panels a few vectors wide, and a tile of six rows by one panel
//! stays in registers. Each element sums its terms in order, however the work is split.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use super::matrix::{Matrix, offsets};
use super::vectorised;

const TILE_ROWS: usize = 6;
/// The depth of a panel that fits the first-level cache.
const DEPTH: usize = 128;
/// The rows whose inputs and outputs fit the second-level cache.
const BAND_ROWS: usize = 384;
const MAX_WIDTH: usize = 64;

/// Sixteen values on one cache line, so that no vector load straddles two.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([f32; 16]);

/// The width of the panels of a right factor with `columns` columns.
fn panel_width(columns: usize) -> usize {
    struct Width(usize);
    impl WithSimd for Width {
        type Output = usize;
        fn with_simd<S: Simd>(self, _: S) -> usize {
            let most = if S::REGISTER_COUNT >= 32 { 4 } else { 2 };
            self.0.div_ceil(S::F32_LANES).next_power_of_two().min(most) * S::F32_LANES
        }
    }
    Arch::new().dispatch(Width(columns))
}

/// A right factor, packed once for many products.
pub(super) struct Packed {
    lines: Vec<Line>,
    depth: usize,
    columns: usize,
    width: usize,
}

impl Packed {
    pub(super) fn new(right: &Matrix) -> Self {
        let (depth, columns) = (right.rows().len(), right.columns().len());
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
        let (panels, width): (&[f32], _) = (bytemuck::cast_slice(&self.lines), self.width);
        for band in ranges(rows.len(), BAND_ROWS) {
            for steps in ranges(self.depth, DEPTH) {
                for columns in ranges(self.columns, width) {
                    let panel =
                        &panels[columns.start * self.depth + steps.start * width..][..steps.len() * width];
                    let (rows, band, steps) = (&rows[band.clone()], band.clone(), steps.clone());
                    Arch::new().dispatch(Block { left, band, steps, panel, output, rows, columns });
                }
            }
        }
    }
}

/// `left × right` with `bias` added to each row, on all threads.
pub(super) fn product(left: &Matrix, right: &Matrix, bias: Option<&[f32]>) -> Vec<f32> {
    let (height, depth, count) = (left.rows().len(), right.rows().len(), right.columns().len());
    assert_eq!(left.columns().len(), depth);
    let mut result = bias.map_or_else(|| vec![0.0; height * count], |bias| bias.repeat(height));
    let bands = height.div_ceil(BAND_ROWS).next_multiple_of(rayon::current_num_threads());
    let band_rows = height.div_ceil(bands).next_multiple_of(TILE_ROWS).max(3 * TILE_ROWS);
    let width = panel_width(count);
    result.par_chunks_mut(band_rows * count).enumerate().for_each(|(index, output)| {
        let rows = &offsets(output.len() / count, count);
        let band = index * band_rows..index * band_rows + rows.len();
        let mut lines = [Line([0.0; 16]); DEPTH * MAX_WIDTH / 16];
        for steps in ranges(depth, DEPTH) {
            for columns in ranges(count, width) {
                let panel = &mut bytemuck::cast_slice_mut(&mut lines)[..steps.len() * width];
                pack(right, steps.clone(), columns.clone(), width, panel);
                Arch::new().dispatch(Block {
                    left,
                    band: band.clone(),
                    steps: steps.clone(),
                    panel,
                    output,
                    rows,
                    columns,
                });
            }
        }
    });
    result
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
    let (values, rows, columns) = (right.values(), &right.rows()[steps], &right.columns()[columns]);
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

/// Adds `left[band, steps] × panel` to `output[rows, columns]`.
struct Block<'a> {
    left: &'a Matrix<'a>,
    band: Range<usize>,
    steps: Range<usize>,
    panel: &'a [f32],
    output: &'a mut [f32],
    rows: &'a [usize],
    columns: Range<usize>,
}

impl WithSimd for Block<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        match self.panel.len() / self.steps.len() / S::F32_LANES {
            1 => self.tiles::<S, 1>(simd),
            2 => self.tiles::<S, 2>(simd),
            _ => self.tiles::<S, 4>(simd),
        }
    }
}

impl Block<'_> {
    #[inline(always)]
    fn tiles<S: Simd, const VECTORS: usize>(&mut self, simd: S) {
        let mut first = 0;
        while first < self.rows.len() {
            first += match self.rows.len() - first {
                1 => self.tile::<S, 1, VECTORS>(simd, first),
                2 => self.tile::<S, 2, VECTORS>(simd, first),
                3 => self.tile::<S, 3, VECTORS>(simd, first),
                // Two tiles of four keep the multipliers busier than one of six and one of two.
                4 | 5 | 7 | 8 => self.tile::<S, 4, VECTORS>(simd, first),
                _ => self.tile::<S, TILE_ROWS, VECTORS>(simd, first),
            };
        }
    }

    #[inline(always)]
    #[allow(unsafe_code, clippy::needless_range_loop)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(&mut self, simd: S, first: usize) -> usize {
        let count = self.columns.len();
        let whole = count == VECTORS * S::F32_LANES;
        let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
        let mut left = [self.left.values(); ROWS];
        for i in 0..ROWS {
            left[i] = &left[i][self.left.rows()[self.band.start + first + i]..];
        }

        let lines = S::as_simd_f32s(self.panel).0.as_chunks::<VECTORS>().0;
        for (line, &step) in lines.iter().zip(&self.left.columns()[self.steps.clone()]) {
            for i in 0..ROWS {
                // SAFETY: `Matrix::new` checked that every row offset plus every column offset is in bounds.
                let factor = simd.splat_f32s(unsafe { *left[i].get_unchecked(step) });
                for j in 0..VECTORS {
                    sums[i][j] = simd.mul_add_e_f32s(factor, line[j], sums[i][j]);
                }
            }
        }

        for i in 0..ROWS {
            let output = &mut self.output[self.rows[first + i] + self.columns.start..][..count];
            if whole {
                let output = S::as_mut_simd_f32s(output).0;
                for j in 0..VECTORS {
                    output[j] = simd.add_f32s(output[j], sums[i][j]);
                }
            } else {
                let spilled = sums[i];
                for (value, sum) in output.iter_mut().zip(bytemuck::cast_slice::<_, f32>(&spilled)) {
                    *value += sum;
                }
            }
        }
        ROWS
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
        for (m, k, n) in [(1, 1, 1), (5, 3, 2), (7, 129, 17), (13, 300, 33), (400, 5, 131), (9, 128, 64)] {
            let (a, b, bias) = (numbers(m * k, 1), numbers(n * k, 2), numbers(n, 3));
            let element =
                |at: usize| bias[at % n] + (0..k).map(|s| a[at / n * k + s] * b[at % n * k + s]).sum::<f32>();
            let expected: Vec<f32> = (0..m * n).map(element).collect();
            let (left, right) = (Matrix::dense(&a, k), Matrix::dense(&b, k).transposed());
            assert_eq!(product(&left, &right, Some(&bias)), expected);
            let mut output = bias.repeat(m);
            Packed::new(&right).accumulate(&left, &mut output, &offsets(m, n));
            assert_eq!(output, expected);
        }
    }
}
