//! Copies a block of a right factor into the order in which a tile reads it.

use std::ops::Range;

use super::matrix::Matrix;
use super::memory::prefetch;
use super::simd::vectorised;

/// The side of the squares in which a transposed factor is copied.
const SQUARE: usize = 4;

/// Into rows of `width`. What lies past the block's columns is left as it is.
pub(super) fn pack(
    right: &Matrix,
    steps: Range<usize>,
    columns: Range<usize>,
    width: usize,
    panel: &mut [f32],
) {
    let values = right.values();
    let rows = &right.rows()[steps];
    let columns = &right.columns()[columns];
    let are_adjacent = |offsets: &[usize]| offsets.windows(2).all(|pair| pair[1] == pair[0] + 1);
    if are_adjacent(columns) {
        return vectorised!(for (line, row) in panel.chunks_exact_mut(width).zip(rows) {
            let (whole, rest) = values[row + columns[0]..][..columns.len()].as_chunks::<16>();
            for (at, (to, from)) in line.as_chunks_mut().0.iter_mut().zip(whole).enumerate() {
                // The next panel is the next to be packed.
                prefetch(values, row + columns[0] + width + 16 * at);
                *to = *from;
            }
            if !rest.is_empty() {
                line[16 * whole.len()..][..rest.len()].copy_from_slice(rest);
            }
        });
    }
    if !are_adjacent(rows) {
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

#[inline(always)]
fn transposed(square: [[f32; SQUARE]; SQUARE]) -> [[f32; SQUARE]; SQUARE] {
    std::array::from_fn(|column| square.map(|row| row[column]))
}
