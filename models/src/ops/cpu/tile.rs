//! The inner loop of a product: a tile of six rows by one panel stays in registers.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::matrix::Matrix;
use super::memory::{LINE, prefetch};

pub(super) const TILE_ROWS: usize = 6;

/// What a product is added to.
#[derive(Clone, Copy)]
pub(super) enum Addend<'a> {
    /// The output as it is. With either of the others, that is never read.
    Output,
    Zero,
    /// A value for each column.
    Bias(&'a [f32]),
}

impl Addend<'_> {
    /// That of the part of a sum with these `steps`.
    pub(super) fn of_steps(self, steps: &Range<usize>) -> Self {
        if steps.start == 0 { self } else { Self::Output }
    }

    /// That of the columns from `first` on.
    pub(super) fn skip(self, first: usize) -> Self {
        if let Self::Bias(bias) = self { Self::Bias(&bias[first..]) } else { self }
    }
}

/// Cuts a right factor into panels of about equally many vectors: the columns of each, and its width.
pub(super) fn panels(columns: usize) -> impl Iterator<Item = (Range<usize>, usize)> + Clone {
    struct Vectors;
    impl WithSimd for Vectors {
        type Output = [usize; 2];
        fn with_simd<S: Simd>(self, _: S) -> [usize; 2] {
            [S::F32_LANES, if S::REGISTER_COUNT >= 32 { 4 } else { 2 }]
        }
    }
    let [lanes, most] = Arch::new().dispatch(Vectors);
    let vectors = columns.div_ceil(lanes);
    let count = vectors.div_ceil(most);
    (0..count).map(move |panel| {
        let [start, end] = [panel, panel + 1].map(|edge| edge * vectors / count * lanes);
        (start..end.min(columns), end - start)
    })
}

/// Where the next panel comes from: a line at each of the `rows`, counted from `values[start]`.
pub(super) struct NextPanel<'a> {
    pub(super) values: &'a [f32],
    pub(super) start: usize,
    /// No fewer than the present panel has.
    pub(super) rows: &'a [usize],
}

/// Writes `left[band, steps] × panel + addend` to `output[rows, columns]`.
pub(super) struct Block<'a> {
    pub(super) left: &'a Matrix<'a>,
    pub(super) band: Range<usize>,
    pub(super) steps: Range<usize>,
    pub(super) panel: &'a [f32],
    pub(super) next: NextPanel<'a>,
    pub(super) addend: Addend<'a>,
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
    #[allow(clippy::needless_range_loop)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(&mut self, simd: S, first: usize) -> usize {
        let count = self.columns.len();
        let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
        let mut left = [self.left.values(); ROWS];
        for i in 0..ROWS {
            left[i] = &left[i][self.left.rows()[self.band.start + first + i]..];
            let output = self.rows[first + i] + self.columns.start;
            (0..VECTORS * S::F32_LANES).step_by(LINE).for_each(|at| prefetch(self.output, output + at));
        }

        let lines = S::as_simd_f32s(self.panel).0.as_chunks::<VECTORS>().0;
        let steps = lines.iter().zip(&self.left.columns()[self.steps.clone()]);
        // The first tiles fetch the next panel, a line at each step. More at once would stall them.
        let lane = first / TILE_ROWS * LINE;
        if lane < VECTORS * S::F32_LANES {
            for ((line, &step), row) in steps.zip(&self.next.rows[..lines.len()]) {
                prefetch(self.next.values, self.next.start + row + lane);
                add_outer_product(simd, &mut sums, &left, step, line);
            }
        } else {
            for (line, &step) in steps {
                add_outer_product(simd, &mut sums, &left, step, line);
            }
        }

        let bias: [_; VECTORS] = match self.addend {
            Addend::Bias(bias) => load(simd, &bias[self.columns.clone()]),
            _ => [simd.splat_f32s(0.0); VECTORS],
        };
        for i in 0..ROWS {
            let output = &mut self.output[self.rows[first + i] + self.columns.start..][..count];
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
    sums: &mut [[S::f32s; VECTORS]; ROWS],
    left: &[&[f32]; ROWS],
    step: usize,
    line: &[S::f32s; VECTORS],
) {
    for i in 0..ROWS {
        // SAFETY: `Matrix::new` checked that every row offset plus every column offset is in bounds.
        let factor = simd.splat_f32s(unsafe { *left[i].get_unchecked(step) });
        for j in 0..VECTORS {
            sums[i][j] = simd.mul_add_e_f32s(factor, line[j], sums[i][j]);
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
