//! Copies a block of a factor into the order in which a tile reads it.

use std::ops::Range;

use super::matrix::{Matrix, are_apart, offsets};
use super::tile::TILE_ROWS;
use crate::cpu::memory::LINE;
use crate::cpu::simd::vectorised;

/// The side of the squares in which a transposed factor is copied.
const SQUARE: usize = 4;

/// A right factor, into rows of `width`. What lies past the block's columns is left as it is.
pub(crate) fn pack(
    right: &Matrix,
    steps: Range<usize>,
    columns: Range<usize>,
    width: usize,
    panel: &mut [f32],
) {
    let values = right.values();
    let rows = &right.rows()[steps];
    let columns = &right.columns()[columns];
    if are_apart(columns, 1) {
        return vectorised!(for (line, row) in panel.chunks_exact_mut(width).zip(rows) {
            let (whole, rest) = values[row + columns[0]..][..columns.len()].as_chunks::<LINE>();
            line.as_chunks_mut().0.iter_mut().zip(whole).for_each(|(to, from)| *to = *from);
            if !rest.is_empty() {
                line[LINE * whole.len()..][..rest.len()].copy_from_slice(rest);
            }
        });
    }
    if !are_apart(rows, 1) {
        for (line, row) in panel.chunks_exact_mut(width).zip(rows) {
            line.iter_mut().zip(columns).for_each(|(value, column)| *value = values[row + column]);
        }
        return;
    }
    let column = |start: usize| &values[start + rows[0]..][..rows.len()];
    let (groups, others) = columns.as_chunks::<SQUARE>();
    for (starts, lane) in groups.iter().zip((0..).step_by(SQUARE)) {
        let [a, b, c, d] = starts.map(|start| column(start).as_chunks::<SQUARE>().0);
        for (lines, (((a, b), c), d)) in
            panel.chunks_exact_mut(SQUARE * width).zip(a.iter().zip(b).zip(c).zip(d))
        {
            for (down, line) in transposed([*a, *b, *c, *d]).iter().enumerate() {
                lines[down * width + lane..][..SQUARE].copy_from_slice(line);
            }
        }
    }
    for (lane, &start) in columns.iter().enumerate() {
        let done = if lane < columns.len() - others.len() { rows.len() / SQUARE * SQUARE } else { 0 };
        (done..rows.len()).for_each(|step| panel[step * width + lane] = column(start)[step]);
    }
}

/// `left[band, steps]`, whose rows are adjacent, with each tile's values in one piece of `buffer`.
pub(crate) fn pack_left<'a>(
    left: &Matrix,
    band: Range<usize>,
    steps: Range<usize>,
    buffer: &'a mut Vec<[f32; TILE_ROWS]>,
) -> Matrix<'a> {
    let depth = steps.len();
    buffer.resize(band.len().div_ceil(TILE_ROWS) * depth, [0.0; TILE_ROWS]);
    for (step, column) in left.columns()[steps].iter().enumerate() {
        let (whole, rest) = left.values()[left.rows()[band.start] + column..][..band.len()].as_chunks();
        for (tile, values) in whole.iter().enumerate() {
            buffer[tile * depth + step] = *values;
        }
        if !rest.is_empty() {
            buffer[whole.len() * depth + step][..rest.len()].copy_from_slice(rest);
        }
    }
    let rows = (0..band.len()).map(|row| row / TILE_ROWS * depth * TILE_ROWS + row % TILE_ROWS);
    Matrix::new(buffer.as_flattened(), rows.collect(), offsets(depth, TILE_ROWS))
}

#[inline(always)]
fn transposed(square: [[f32; SQUARE]; SQUARE]) -> [[f32; SQUARE]; SQUARE] {
    std::array::from_fn(|column| square.map(|row| row[column]))
}
