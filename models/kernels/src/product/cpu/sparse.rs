//! Leaves out the zeros of a left factor. After a ReLU they are half of it, or more.
//!
//! The other terms keep their order, so a sum is the same with or without the zeros.

use std::ops::Range;

use super::matrix::Matrix;

/// A narrower product does not repay the listing of its terms.
const MIN_COLUMNS: usize = 128;
/// Each term needs its own loads, so beyond this share the dense loop is faster.
const MAX_DENSITY: f32 = 0.4;
/// About so many values of so many rows decide whether a block is sparse.
const SAMPLE: [usize; 2] = [32, 4];

/// A value of a row, and its place among the block's steps.
#[derive(Clone, Copy, Default)]
pub(crate) struct Term {
    pub(crate) step: u32,
    /// The value as an integer, which is quicker to test and to store.
    pub(crate) bits: u32,
}

/// The terms of each row of a block that are not zero. Zeros then pad all rows to one length.
#[derive(Default)]
pub(crate) struct SparseRows {
    terms: Vec<Term>,
    counts: Vec<usize>,
    depth: usize,
}

impl SparseRows {
    /// Lists `left[band, steps]`, if that pays in a product with so many `columns`.
    pub(crate) fn list(
        &mut self,
        left: &Matrix,
        band: Range<usize>,
        steps: Range<usize>,
        columns: usize,
    ) -> Option<&Self> {
        let (rows, steps) = (&left.rows()[band], &left.columns()[steps]);
        if columns < MIN_COLUMNS || density(left.values(), rows, steps) > MAX_DENSITY {
            return None;
        }
        self.depth = steps.len();
        self.terms.resize(rows.len() * self.depth, Term::default());
        self.counts.clear();
        for (&row, terms) in rows.iter().zip(self.terms.chunks_mut(self.depth)) {
            let values: &[u32] = bytemuck::cast_slice(&left.values()[row..]);
            let mut count = 0;
            // A branch on each value would be mispredicted half of the time.
            for (step, &column) in (0..).zip(steps) {
                let bits = values[column];
                terms[count] = Term { step, bits };
                count += usize::from(bits != 0);
            }
            self.counts.push(count);
        }
        let longest = self.counts.iter().copied().fold(0, usize::max);
        for (terms, &count) in self.terms.chunks_mut(self.depth).zip(&self.counts) {
            terms[count..longest].fill(Term::default());
        }
        Some(self)
    }

    /// The number of steps. Each term's is below it.
    pub(crate) fn depth(&self) -> usize {
        self.depth
    }

    /// The rows from `first` on, each as long as the longest of them.
    #[inline(always)]
    pub(crate) fn rows<const ROWS: usize>(&self, first: usize) -> [&[Term]; ROWS] {
        let count = self.counts[first..first + ROWS].iter().copied().fold(0, usize::max);
        let mut rows = [&self.terms[..count]; ROWS];
        for (row, terms) in (first..).zip(&mut rows) {
            *terms = &self.terms[row * self.depth..][..count];
        }
        rows
    }
}

fn density(values: &[f32], rows: &[usize], steps: &[usize]) -> f32 {
    let [steps, rows] = [(steps, SAMPLE[0]), (rows, SAMPLE[1])]
        .map(|(all, count)| all.iter().step_by(all.len().div_ceil(count)));
    let count = |row: &usize| steps.clone().filter(|&step| values[row + step] != 0.0).count();
    rows.clone().map(count).sum::<usize>() as f32 / (rows.len() * steps.len()) as f32
}
