//! The inner loop of a product: a tile of six rows by one panel stays in registers.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::matrix::Matrix;

pub(super) const TILE_ROWS: usize = 6;

/// The width of the panels of a right factor with `columns` columns.
pub(super) fn panel_width(columns: usize) -> usize {
    struct Width(usize);
    impl WithSimd for Width {
        type Output = usize;
        fn with_simd<S: Simd>(self, _: S) -> usize {
            let most = if S::REGISTER_COUNT >= 32 { 4 } else { 2 };
            self.0.div_ceil(S::F32_LANES).min(most) * S::F32_LANES
        }
    }
    Arch::new().dispatch(Width(columns))
}

/// Adds `left[band, steps] × panel` to `output[rows, columns]`.
pub(super) struct Block<'a> {
    pub(super) left: &'a Matrix<'a>,
    pub(super) band: Range<usize>,
    pub(super) steps: Range<usize>,
    pub(super) panel: &'a [f32],
    pub(super) output: &'a mut [f32],
    pub(super) rows: &'a [usize],
    pub(super) columns: Range<usize>,
}

impl WithSimd for Block<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        match self.panel.len() / self.steps.len() / S::F32_LANES {
            1 => self.tiles::<S, 1>(simd),
            2 => self.tiles::<S, 2>(simd),
            3 => self.tiles::<S, 3>(simd),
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
