//! Scan conversion: the pixels that a box covers.

use std::ops::Range;

use crate::geometry::{Point, RotatedBox};

/// Visits the pixels around `region` with their centres in box coordinates, where `region` is `[-1, 1]²`.
///
/// They cover at least `±extent` in those coordinates, as far as a frame of `[width, height]` does.
#[inline(always)]
pub(super) fn for_each_pixel(
    region: RotatedBox,
    extent: [f32; 2],
    frame_size: [usize; 2],
    mut visit: impl FnMut([usize; 2], Point),
) {
    let (sin, cos) = region.angle.sin_cos();
    // From pixels to box coordinates.
    let [scale_x, scale_y] = region.size.map(|side| 2.0 / side);
    let half_width = cos.abs() * extent[0] / scale_x + sin.abs() * extent[1] / scale_y;
    let half_height = sin.abs() * extent[0] / scale_x + cos.abs() * extent[1] / scale_y;
    let [columns, rows] = pixel_ranges(region.centre, [half_width, half_height], frame_size);
    for y in rows {
        let dy = y as f32 + 0.5 - region.centre[1];
        for x in columns.clone() {
            // An `i32` converts to a float faster than a `usize`.
            let dx = x as i32 as f32 + 0.5 - region.centre[0];
            visit([x, y], [(cos * dx + sin * dy) * scale_x, (cos * dy - sin * dx) * scale_y]);
        }
    }
}

/// The columns and rows of an axis-aligned box, clipped to the frame.
pub(super) fn pixel_ranges(centre: Point, half_size: [f32; 2], frame_size: [usize; 2]) -> [Range<usize>; 2] {
    [0, 1].map(|axis| {
        let to_pixel = |coordinate: f32| (coordinate.round() as usize).min(frame_size[axis]);
        to_pixel(centre[axis] - half_size[axis])..to_pixel(centre[axis] + half_size[axis])
    })
}
