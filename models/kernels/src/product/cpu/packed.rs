//! A right factor that is packed once, for many products.

use std::ops::Range;

use pulp::Arch;
use rayon::prelude::*;

use super::bfloat16;
use super::matrix::{Matrix, offsets};
use super::multiply::{BAND_ROWS, DEPTH, by_columns, ranges};
use super::packing::pack;
use super::tile::{Addend, Block, Left, NextPanel, panels};
use crate::cpu::memory::{LINE, Line, MIN_PARALLEL_VALUES};

/// Its blocks lie in the order in which they are read.
pub(crate) struct Packed {
    lines: Vec<Line>,
    depth: usize,
    /// The columns of each panel, and its width.
    panels: Vec<(Range<usize>, usize)>,
    /// The width of all panels together.
    width: usize,
    /// Where the rows of a panel start.
    panel_rows: Vec<usize>,
    /// Whether each of its floats holds a pair of [`bfloat16`] values.
    is_paired: bool,
}

impl Packed {
    pub(crate) fn new(right: &Matrix) -> Self {
        let depth = right.rows().len();
        let panels = Vec::from_iter(panels(right.columns().len()));
        let width: usize = panels.iter().map(|(_, width)| width).sum();
        let mut lines: Vec<Line> = bytemuck::zeroed_vec((width * depth).div_ceil(LINE));
        let slabs = bytemuck::cast_slice_mut(&mut lines)[..width * depth].par_chunks_mut(width * DEPTH);
        slabs.enumerate().with_min_len(MIN_PARALLEL_VALUES.div_ceil(width * DEPTH)).for_each(
            |(index, slab)| {
                let steps = index * DEPTH..depth.min((index + 1) * DEPTH);
                for (columns, width) in panels.iter().cloned() {
                    let panel = &mut slab[columns.start * steps.len()..][..width * steps.len()];
                    pack(right, steps.clone(), columns, width, panel);
                }
            },
        );
        let panel_rows = offsets(depth.min(DEPTH), width / panels.len());
        Self { lines, depth, panels, width, panel_rows, is_paired: false }
    }

    /// The factor with these `columns`, for dense left factors. Both are rounded where that is quicker.
    pub(crate) fn in_bfloat16(columns: &[f32], depth: usize) -> Self {
        if depth % 2 == 1 || !bfloat16::is_available() {
            return Self::new(&Matrix::dense(columns, depth).transposed());
        }
        Self {
            is_paired: true,
            ..Self::new(&Matrix::dense(&bfloat16::paired(columns), depth / 2).transposed())
        }
    }

    /// Writes row `i` of `left × self + addend` to the values from `output[rows[i]]` on, on this thread.
    pub(crate) fn multiply(&self, left: &Matrix, addend: Addend, output: &mut [f32], rows: &[usize]) {
        self.multiply_panels(&self.panels, left, addend, output, rows);
    }

    /// `left × self + bias` for a `left` of few rows. Reading `self` is most of that work, so threads share its columns.
    pub(crate) fn few_rows(&self, left: &Matrix, bias: &[f32]) -> Vec<f32> {
        let threads =
            rayon::current_num_threads().min((self.width * self.depth).div_ceil(MIN_PARALLEL_VALUES));
        let parts = Vec::from_iter(self.panels.chunks(self.panels.len().div_ceil(threads)));
        let columns = Vec::from_iter(parts.iter().map(|panels| span(panels)));
        let height = left.rows().len();
        by_columns(height, &columns, |part, output| {
            let rows = offsets(height, columns[part].len());
            self.multiply_panels(parts[part], left, Addend::Bias(bias), output, &rows);
        })
    }

    /// The output has just the columns of these `panels`.
    fn multiply_panels(
        &self,
        panels: &[(Range<usize>, usize)],
        left: &Matrix,
        addend: Addend,
        output: &mut [f32],
        rows: &[usize],
    ) {
        let pairs = self.is_paired.then(|| bfloat16::paired(left.values()));
        let paired = pairs.as_deref().map(|pairs| Matrix::dense(pairs, self.depth));
        let left = paired.as_ref().unwrap_or(left);
        assert_eq!((left.rows().len(), left.columns().len()), (rows.len(), self.depth));
        let part = span(panels);
        let values: &[f32] = bytemuck::cast_slice(&self.lines);
        for band in ranges(rows.len(), BAND_ROWS) {
            for steps in ranges(self.depth, DEPTH) {
                let left = Left { matrix: left, band: band.clone(), steps: steps.clone() };
                let (addend, rows) = (addend.of_steps(&steps).skip(part.start), &rows[band.clone()]);
                let mut blocks = &values[steps.start * self.width + part.start * steps.len()..];
                for (columns, width) in panels {
                    let panel = blocks.split_off(..steps.len() * width).expect("each block was packed");
                    let next = NextPanel { values: blocks, start: 0, rows: &self.panel_rows };
                    let columns = columns.start - part.start..columns.end - part.start;
                    let block = Block { left: left.clone(), panel, next, addend, output, rows, columns };
                    if self.is_paired { bfloat16::multiply(block) } else { Arch::new().dispatch(block) }
                }
            }
        }
    }
}

/// The columns of consecutive `panels`.
fn span(panels: &[(Range<usize>, usize)]) -> Range<usize> {
    panels[0].0.start..panels[panels.len() - 1].0.end
}
