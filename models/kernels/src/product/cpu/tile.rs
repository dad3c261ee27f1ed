//! The inner loop of a product: a tile of a few rows by one panel stays in registers.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::matrix::Matrix;
use crate::cpu::memory::{LINE, prefetch};

/// The most rows of a tile, and the most vectors of a panel.
pub(crate) const TILE_ROWS: usize = 6;
const PANEL_VECTORS: usize = 4;

/// What a product is added to.
#[derive(Clone, Copy)]
pub(crate) enum Addend<'a> {
    /// The output as it is. With either of the others, that is never read.
    Output,
    Zero,
    /// A value for each column.
    Bias(&'a [f32]),
}

impl Addend<'_> {
    /// The addend of the part of a sum with these `steps`.
    pub(crate) fn of_steps(self, steps: &Range<usize>) -> Self {
        if steps.start == 0 { self } else { Self::Output }
    }

    /// The addend of the columns from `first` on.
    pub(crate) fn skip(self, first: usize) -> Self {
        if let Self::Bias(bias) = self { Self::Bias(&bias[first..]) } else { self }
    }
}

/// Cuts a right factor into panels of about equally many vectors: the columns of each, and its width.
pub(crate) fn panels(columns: usize) -> impl Iterator<Item = (Range<usize>, usize)> + Clone {
    struct Lanes;
    impl WithSimd for Lanes {
        type Output = usize;
        fn with_simd<S: Simd>(self, _: S) -> usize {
            S::F32_LANES
        }
    }
    let lanes = Arch::new().dispatch(Lanes);
    let vectors = columns.div_ceil(lanes);
    let count = vectors.div_ceil(PANEL_VECTORS);
    (0..count).map(move |panel| {
        let [start, end] = [panel, panel + 1].map(|edge| edge * vectors / count * lanes);
        (start..end.min(columns), end - start)
    })
}

/// Where the next panel comes from: a line at each of the `rows`, counted from `values[start]`.
pub(crate) struct NextPanel<'a> {
    pub(crate) values: &'a [f32],
    pub(crate) start: usize,
    /// No fewer than the present panel has.
    pub(crate) rows: &'a [usize],
}

/// A block of a left factor.
#[derive(Clone)]
pub(crate) struct Left<'a> {
    pub(crate) matrix: &'a Matrix<'a>,
    pub(crate) band: Range<usize>,
    pub(crate) steps: Range<usize>,
}

/// Writes `left × panel + addend` to `output[rows, columns]`.
pub(crate) struct Block<'a> {
    pub(crate) left: Left<'a>,
    pub(crate) panel: &'a [f32],
    pub(crate) next: NextPanel<'a>,
    pub(crate) addend: Addend<'a>,
    pub(crate) output: &'a mut [f32],
    pub(crate) rows: &'a [usize],
    pub(crate) columns: Range<usize>,
}

impl WithSimd for Block<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        self.multiply(
            simd,
            #[inline(always)]
            move |left, right, sums| simd.mul_add_e_f32s(left, right, sums),
        );
    }
}

/// From a left factor, a right one and sums, to those sums with the products added.
pub(super) trait MultiplyAdd<S: Simd>: Fn(S::f32s, S::f32s, S::f32s) -> S::f32s + Copy {}
impl<S: Simd, F: Fn(S::f32s, S::f32s, S::f32s) -> S::f32s + Copy> MultiplyAdd<S> for F {}

impl Block<'_> {
    #[inline(always)]
    pub(super) fn multiply<S: Simd>(mut self, simd: S, fma: impl MultiplyAdd<S>) {
        match self.columns.len().div_ceil(S::F32_LANES) {
            1 => self.tiles::<S, 1>(simd, fma),
            2 => self.tiles::<S, 2>(simd, fma),
            3 => self.tiles::<S, 3>(simd, fma),
            _ => self.tiles::<S, 4>(simd, fma),
        }
    }

    #[inline(always)]
    fn tiles<S: Simd, const VECTORS: usize>(&mut self, simd: S, fma: impl MultiplyAdd<S>) {
        // With 16 registers, a fourth row of three vectors would leave the compiler none to spare.
        let most = if S::REGISTER_COUNT >= 32 || VECTORS <= 2 { TILE_ROWS } else { TILE_ROWS / 2 };
        let mut first = 0;
        while first < self.rows.len() {
            let rest = self.rows.len() - first;
            // Two middling tiles keep the multipliers busier than a whole one and a small one.
            let rows = if rest > most && rest < most + most / 2 { rest.div_ceil(2) } else { rest.min(most) };
            first += match rows {
                TILE_ROWS if most == TILE_ROWS => self.tile::<S, TILE_ROWS, VECTORS>(simd, fma, first),
                4.. if most >= 4 => self.tile::<S, 4, VECTORS>(simd, fma, first),
                3 => self.tile::<S, 3, VECTORS>(simd, fma, first),
                2 => self.tile::<S, 2, VECTORS>(simd, fma, first),
                _ => self.tile::<S, 1, VECTORS>(simd, fma, first),
            };
        }
    }

    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        fma: impl MultiplyAdd<S>,
        first: usize,
    ) -> usize {
        let count = self.columns.len();
        let rows = &self.rows[first..first + ROWS];
        let lanes = (0..VECTORS * S::F32_LANES).step_by(LINE);
        for row in rows {
            lanes.clone().for_each(|lane| prefetch(self.output, row + self.columns.start + lane));
        }

        let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
        let lines = S::as_simd_f32s(self.panel).0.as_chunks::<VECTORS>().0;
        let next = &self.next;
        let Left { matrix, band, steps } = &self.left;
        let mut left = [matrix.values(); ROWS];
        for (values, &row) in left.iter_mut().zip(&matrix.rows()[band.start + first..][..ROWS]) {
            *values = &values[row..];
        }
        let steps = lines.iter().zip(&matrix.columns()[steps.clone()]);
        // The first tiles fetch the next panel, a line at each step. More at once would stall them.
        let lane = first / ROWS * LINE;
        if lane < VECTORS * S::F32_LANES {
            for ((line, &step), row) in steps.zip(&next.rows[..lines.len()]) {
                prefetch(next.values, next.start + row + lane);
                add_outer_product(simd, fma, &mut sums, &left, step, line);
            }
        } else {
            for (line, &step) in steps {
                add_outer_product(simd, fma, &mut sums, &left, step, line);
            }
        }

        let bias: [_; VECTORS] = match self.addend {
            Addend::Bias(bias) => load(simd, &bias[self.columns.clone()]),
            _ => [simd.splat_f32s(0.0); VECTORS],
        };
        for i in 0..ROWS {
            let output = &mut self.output[rows[i] + self.columns.start..][..count];
            let mut totals = if let Addend::Output = self.addend { load(simd, output) } else { bias };
            for j in 0..VECTORS {
                totals[j] = simd.add_f32s(totals[j], sums[i][j]);
            }
            store(simd, output, totals);
        }
        ROWS
    }
}

/// `left` are rows of a [`Matrix`], and `step` is one of its columns.
#[inline(always)]
#[allow(unsafe_code, clippy::needless_range_loop)]
fn add_outer_product<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    fma: impl MultiplyAdd<S>,
    sums: &mut [[S::f32s; VECTORS]; ROWS],
    left: &[&[f32]; ROWS],
    step: usize,
    line: &[S::f32s; VECTORS],
) {
    // SAFETY: `Matrix::new` checked that every row offset plus every column offset is in bounds.
    let factor = |i: usize| unsafe { *left[i].get_unchecked(step) };
    // Only the shorter of the two fits into the registers that the sums leave.
    let [outer, inner] = if ROWS < VECTORS { [VECTORS, ROWS] } else { [ROWS, VECTORS] };
    // As one loop of 24 steps, for AVX-512, this would not be unrolled, and the sums would stay in memory.
    for slow in 0..outer {
        for fast in 0..inner {
            let (i, j) = if ROWS < VECTORS { (fast, slow) } else { (slow, fast) };
            sums[i][j] = fma(simd.splat_f32s(factor(i)), line[j], sums[i][j]);
        }
    }
}

/// The last vector may be only partly there.
#[inline(always)]
fn load<S: Simd, const VECTORS: usize>(simd: S, values: &[f32]) -> [S::f32s; VECTORS] {
    let (whole, rest) = S::as_simd_f32s(values);
    let mut vectors =
        [if rest.is_empty() { whole[VECTORS - 1] } else { simd.partial_load_f32s(rest) }; VECTORS];
    vectors[..VECTORS - 1].copy_from_slice(&whole[..VECTORS - 1]);
    vectors
}

#[inline(always)]
fn store<S: Simd, const VECTORS: usize>(simd: S, values: &mut [f32], vectors: [S::f32s; VECTORS]) {
    let (whole, rest) = S::as_mut_simd_f32s(values);
    whole[..VECTORS - 1].copy_from_slice(&vectors[..VECTORS - 1]);
    if rest.is_empty() {
        whole[VECTORS - 1] = vectors[VECTORS - 1];
    } else {
        simd.partial_store_f32s(rest, vectors[VECTORS - 1]);
    }
}
