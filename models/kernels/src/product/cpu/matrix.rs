//! A view of memory as a matrix.

use crate::cpu::simd::vectorised;

/// The matrix whose element `(i, j)` is `values[rows[i] + columns[j]]`.
///
/// Tables of offsets make a transpose, a choice of rows and a convolution's windows all free of copies.
#[derive(Clone)]
pub(crate) struct Matrix<'a> {
    values: &'a [f32],
    rows: Vec<usize>,
    columns: Vec<usize>,
}

impl<'a> Matrix<'a> {
    /// The products skip bounds checks on the strength of the one made here.
    pub(crate) fn new(values: &'a [f32], rows: Vec<usize>, columns: Vec<usize>) -> Self {
        let last = |offsets: &[usize]| vectorised!(offsets.iter().fold(0, |last, &offset| offset.max(last)));
        assert!(!rows.is_empty() && !columns.is_empty(), "a matrix is not empty");
        assert!(last(&rows).saturating_add(last(&columns)) < values.len(), "a matrix lies inside its memory");
        Self { values, rows, columns }
    }

    /// All of `values`, in rows of `width`.
    pub(crate) fn dense(values: &'a [f32], width: usize) -> Self {
        Self::new(values, offsets(values.len() / width, width), offsets(width, 1))
    }

    pub(crate) fn transposed(self) -> Self {
        Self { values: self.values, rows: self.columns, columns: self.rows }
    }

    pub(crate) fn values(&self) -> &'a [f32] {
        self.values
    }

    pub(crate) fn rows(&self) -> &[usize] {
        &self.rows
    }

    pub(crate) fn columns(&self) -> &[usize] {
        &self.columns
    }
}

pub(crate) fn offsets(count: usize, stride: usize) -> Vec<usize> {
    (0..count).map(|index| index * stride).collect()
}

/// Whether each of the `offsets` lies a `stride` after the one before.
#[inline(always)]
pub(crate) fn are_apart(offsets: &[usize], stride: usize) -> bool {
    offsets.windows(2).all(|pair| pair[1] == pair[0] + stride)
}

/// Each of the `outer` offsets plus each of the `inner` ones.
pub(crate) fn nested(outer: &[usize], inner: &[usize]) -> Vec<usize> {
    let mut sums = Vec::with_capacity(outer.len() * inner.len());
    outer.iter().for_each(|start| sums.extend(inner.iter().map(|offset| start + offset)));
    sums
}
