//! How a kernel reads and writes a [`Matrix`](super::matrix::Matrix).

use cubecl::prelude::*;

use crate::activation::Activation;
use crate::gpu::activation::activate;

/// What is known of a matrix when its kernel compiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Form {
    pub(crate) kernel: usize,
    /// Whether each row counts as an image of one pixel.
    pub(crate) is_dense: bool,
    pub(crate) is_padded: bool,
    pub(crate) is_fractional: bool,
    pub(crate) is_transposed: bool,
}

/// A buffer and its strides.
#[derive(CubeLaunch, CubeType)]
pub(crate) struct Maps {
    pub(crate) values: Box<[f32]>,
    pub(crate) start: usize,
    pub(crate) batch: usize,
    pub(crate) image: usize,
    pub(crate) y: usize,
    pub(crate) x: usize,
    pub(crate) channel: usize,
}

/// The channels from `first` on, where they lie in another buffer.
#[derive(CubeLaunch, CubeType)]
pub(crate) struct Rest {
    pub(crate) values: Maps,
    pub(crate) first: usize,
}

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Matrix {
    pub(crate) values: Maps,
    pub(crate) mask: ComptimeOption<Maps>,
    pub(crate) gate: ComptimeOption<Maps>,
    pub(crate) addend: ComptimeOption<Maps>,
    pub(crate) rest: ComptimeOption<Rest>,
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    pub(crate) height: i32,
    pub(crate) width: i32,
    pub(crate) channels: usize,
    pub(crate) windows_down: usize,
    pub(crate) windows_across: usize,
    pub(crate) stride: i32,
    pub(crate) dilation: i32,
    pub(crate) margin: i32,
    pub(crate) divisor: i32,
    #[cube(comptime)]
    pub(crate) form: Form,
}

/// A place in the maps, or the part of it that a row or a column gives.
#[derive(CubeType)]
pub(crate) struct Place {
    pub(crate) image: usize,
    pub(crate) y: i32,
    pub(crate) x: i32,
    pub(crate) channel: usize,
    pub(crate) exists: bool,
}

#[cube]
fn window_place(matrix: &Matrix, window: usize, exists: bool) -> Place {
    if comptime!(matrix.form.is_dense) {
        Place { image: window, y: 0, x: 0, channel: 0, exists }
    } else {
        let line = window / matrix.windows_across;
        let image = line / matrix.windows_down;
        let y = i32::cast_from(line - image * matrix.windows_down) * matrix.stride - matrix.margin;
        let x = i32::cast_from(window - line * matrix.windows_across) * matrix.stride - matrix.margin;
        Place { image, y, x, channel: 0, exists }
    }
}

#[cube]
pub(crate) fn tap_place(matrix: &Matrix, tap: usize, channel: usize, exists: bool) -> Place {
    let kernel = comptime!(matrix.form.kernel);
    let y = i32::cast_from(tap / kernel) * matrix.dilation;
    let x = i32::cast_from(tap % kernel) * matrix.dilation;
    Place { image: 0, y, x, channel, exists }
}

#[cube]
fn cell_place(matrix: &Matrix, cell: usize, exists: bool) -> Place {
    if comptime!(matrix.form.kernel == 1) {
        Place { image: 0, y: 0, x: 0, channel: cell, exists }
    } else {
        let tap = cell / matrix.channels;
        tap_place(matrix, tap, cell - tap * matrix.channels, exists)
    }
}

#[cube]
pub(crate) fn row_place(matrix: &Matrix, row: usize) -> Place {
    if comptime!(matrix.form.is_transposed) {
        cell_place(matrix, row, row < matrix.rows)
    } else {
        window_place(matrix, row, row < matrix.rows)
    }
}

#[cube]
pub(crate) fn column_place(matrix: &Matrix, column: usize) -> Place {
    if comptime!(matrix.form.is_transposed) {
        window_place(matrix, column, column < matrix.columns)
    } else {
        cell_place(matrix, column, column < matrix.columns)
    }
}

/// Where a row and a column meet.
#[cube]
pub(crate) fn join(matrix: &Matrix, row: &Place, column: &Place) -> Place {
    let mut y = row.y + column.y;
    let mut x = row.x + column.x;
    let mut exists = row.exists && column.exists;
    if comptime!(matrix.form.is_fractional) {
        let down = u32::cast_from(y);
        let across = u32::cast_from(x);
        let divisor = u32::cast_from(matrix.divisor);
        exists = exists && down % divisor == 0 && across % divisor == 0 && y >= 0 && x >= 0;
        y = i32::cast_from(down / divisor);
        x = i32::cast_from(across / divisor);
    }
    if comptime!(matrix.form.is_padded && !matrix.form.is_dense) {
        exists = exists && y >= 0 && y < matrix.height && x >= 0 && x < matrix.width;
    }
    Place { image: row.image + column.image, y, x, channel: row.channel + column.channel, exists }
}

/// It is 0 for a place that does not exist, so that a read needs no branch.
#[cube]
fn offset(maps: &Maps, batch: usize, place: &Place) -> usize {
    let pixel = usize::cast_from(place.y) * maps.y + usize::cast_from(place.x) * maps.x;
    let image = maps.start + batch * maps.batch + place.image * maps.image;
    select(place.exists, image + pixel + place.channel * maps.channel, 0)
}

#[cube]
fn masked(matrix: &Matrix, batch: usize, place: &Place, value: f32) -> f32 {
    let mut is_kept = place.exists;
    #[comptime]
    if let ComptimeOption::Some(mask) = &matrix.mask {
        let switch = mask.values[offset(mask, batch, place)];
        is_kept = is_kept && switch > 0.0;
    }
    select(is_kept, value, 0.0)
}

#[cube]
fn stored(matrix: &Matrix, batch: usize, place: &Place) -> f32 {
    let at = offset(&matrix.values, batch, place);
    #[comptime]
    match &matrix.rest {
        ComptimeOption::Some(rest) => {
            let is_rest = place.exists && place.channel >= rest.first;
            let other = element(
                &rest.values,
                select(is_rest, place.image, 0),
                select(is_rest, place.channel - rest.first, 0),
            );
            select(is_rest, other, matrix.values.values[select(is_rest, 0, at)])
        }
        ComptimeOption::None => matrix.values.values[at],
    }
}

#[cube]
pub(crate) fn read(matrix: &Matrix, batch: usize, place: &Place) -> f32 {
    let mut value = stored(matrix, batch, place);
    #[comptime]
    if let ComptimeOption::Some(gate) = &matrix.gate {
        value *= gate.values[offset(gate, batch, place)];
    }
    masked(matrix, batch, place, value)
}

/// Masks `value`, adds the addend, and activates the sum.
#[cube]
pub(crate) fn write(
    matrix: &mut Matrix,
    batch: usize,
    row: usize,
    column: usize,
    value: f32,
    #[comptime] activation: Activation,
) {
    let place = join(&*matrix, &row_place(&*matrix, row), &column_place(&*matrix, column));
    if place.exists {
        let mut sum = masked(&*matrix, batch, &place, value);
        #[comptime]
        if let ComptimeOption::Some(addend) = &matrix.addend {
            sum += addend.values[offset(addend, batch, &place)];
        }
        let at = offset(&matrix.values, batch, &place);
        matrix.values.values[at] = activate(sum, activation);
    }
}

/// The number at a row and a column of a plain matrix.
#[cube]
pub(crate) fn element(maps: &Maps, row: usize, column: usize) -> f32 {
    maps.values[maps.start + row * maps.image + column * maps.channel]
}
