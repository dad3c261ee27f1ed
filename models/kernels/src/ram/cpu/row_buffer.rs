//! Tables with a row for each step of each episode.

use std::ops::Range;

use crate::cpu::memory::LINE;
use crate::product::cpu::matrix::Matrix;
use crate::product::cpu::packed::Packed;
use crate::product::cpu::tile::Addend;

/// Rows of `width` values, in memory that is owned or borrowed.
pub(crate) struct RowBuffer<S = Vec<f32>> {
    values: S,
    width: usize,
    stride: usize,
}

/// Some consecutive rows of a buffer, lent to one thread.
pub(crate) type RowsMut<'a> = RowBuffer<&'a mut [f32]>;

/// An odd number of cache lines spreads the rows of a tile over the cache's sets.
fn stride(width: usize) -> usize {
    (width.div_ceil(LINE) | 1) * LINE
}

impl RowBuffer {
    pub(crate) fn zeros(rows: usize, width: usize) -> Self {
        Self { values: vec![0.0; rows * stride(width)], width, stride: stride(width) }
    }

    /// A buffer without padding, which can become a tensor.
    pub(crate) fn unpadded(rows: usize, width: usize) -> Self {
        Self { values: vec![0.0; rows * width], width, stride: width }
    }

    pub(crate) fn into_values(self) -> Vec<f32> {
        self.values
    }

    pub(crate) fn rows_mut(&mut self) -> RowsMut<'_> {
        RowBuffer { values: &mut self.values, width: self.width, stride: self.stride }
    }
}

impl<'a> RowsMut<'a> {
    /// Splits off the first `rows` rows.
    pub(crate) fn take(&mut self, rows: usize) -> RowsMut<'a> {
        let values = self.values.split_off_mut(..rows * self.stride).expect("the buffer has these rows");
        RowBuffer { values, width: self.width, stride: self.stride }
    }
}

impl<S: AsRef<[f32]> + AsMut<[f32]>> RowBuffer<S> {
    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> &[f32] {
        &self.values.as_ref()[row * self.stride..][..self.width]
    }

    #[inline(always)]
    pub(crate) fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.values.as_mut()[row * self.stride..][..self.width]
    }

    pub(crate) fn matrix(&self, rows: &[usize], columns: Range<usize>) -> Matrix<'_> {
        Matrix::new(
            self.values.as_ref(),
            rows.iter().map(|row| row * self.stride).collect(),
            columns.collect(),
        )
    }

    /// Writes `left × right + addend` to the given rows, from `column` on.
    pub(crate) fn write_product(
        &mut self,
        rows: &[usize],
        column: usize,
        left: &Matrix,
        right: &Packed,
        addend: Addend,
    ) {
        let starts: Vec<usize> = rows.iter().map(|row| row * self.stride + column).collect();
        right.multiply(left, addend, self.values.as_mut(), &starts);
    }
}

/// Consecutive episodes that one thread plays together.
pub(crate) struct EpisodeGroup {
    pub(crate) episodes: Range<usize>,
    pub(crate) first_row: usize,
    /// The start of each episode, and then the end, counted from `first_row`.
    pub(crate) starts: Vec<usize>,
}

impl EpisodeGroup {
    /// Beyond this many episodes, a step's rows push the weights out of the cache.
    const MAX_EPISODES: usize = 96;

    /// Splits episodes into groups of about equal rows, at least one for each thread.
    pub(crate) fn split(starts: &[usize]) -> Vec<Self> {
        let episodes = starts.len() - 1;
        let rows = starts[starts.len() - 1];
        let count = episodes.div_ceil(Self::MAX_EPISODES).next_multiple_of(rayon::current_num_threads());
        let middles: Vec<usize> = starts.windows(2).map(|ends| ends[0].midpoint(ends[1])).collect();
        let mut cuts: Vec<usize> =
            (0..=count).map(|k| middles.partition_point(|&middle| middle * count < k * rows)).collect();
        cuts.dedup();
        let group = |cut: &[usize]| Self {
            episodes: cut[0]..cut[1],
            first_row: starts[cut[0]],
            starts: starts[cut[0]..=cut[1]].iter().map(|start| start - starts[cut[0]]).collect(),
        };
        cuts.windows(2).map(group).collect()
    }

    pub(crate) fn rows(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    pub(crate) fn steps(&self) -> usize {
        self.starts.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0)
    }

    /// The episodes that reach step `t`, counted within the group, and their rows at that step.
    pub(crate) fn active(&self, t: usize) -> (Vec<usize>, Vec<usize>) {
        let rows = self.starts.windows(2).map(|ends| (ends[0] + t, ends[1])).enumerate();
        rows.filter(|&(_, (row, end))| row < end).map(|(episode, (row, _))| (episode, row)).unzip()
    }
}
