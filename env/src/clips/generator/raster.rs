//! A software rasteriser for one frame.

use std::ops::Range;

use crate::geometry::{FrameShape, Point, RotatedBox};

/// Red, green and blue, from 0 to 1.
pub(super) type Colour = [f32; 3];

pub(super) const WHITE: Colour = [1.0; 3];

/// A frame to draw on. Pixels are sampled at their centres.
pub(super) struct Raster<'a> {
    /// `[C, H, W]`.
    pub(super) values: &'a mut [f32],
    pub(super) shape: FrameShape,
}

impl<'a> Raster<'a> {
    pub(super) fn new(values: &'a mut [f32], shape: FrameShape) -> Self {
        Self { values, shape }
    }

    /// Sets every pixel to the colour at its centre.
    pub(super) fn fill_with(&mut self, colour_at: impl Fn(Point) -> Colour) {
        for y in 0..self.shape.height {
            for x in 0..self.shape.width {
                self.blend([x, y], colour_at([x as f32 + 0.5, y as f32 + 0.5]), 1.0);
            }
        }
    }

    /// Fills an axis-aligned box.
    pub(super) fn fill_box(&mut self, region: RotatedBox, colour: Colour) {
        let [columns, rows] = self.pixel_ranges(region.centre, region.size.map(|side| side / 2.0));
        for y in rows {
            for x in columns.clone() {
                self.blend([x, y], colour, 1.0);
            }
        }
    }

    /// Alpha-blends a shape into `region`.
    ///
    /// `shader` gives the colour and alpha at a point in box coordinates, where `region` is `[-1, 1]²`.
    /// The shape may overflow the box up to `±extent` in those coordinates.
    pub(super) fn draw(
        &mut self,
        region: RotatedBox,
        extent: [f32; 2],
        shader: impl Fn(Point) -> Option<(Colour, f32)>,
    ) {
        let (sin, cos) = region.angle.sin_cos();
        // From pixels to box coordinates.
        let [scale_x, scale_y] = region.size.map(|side| 2.0 / side);
        let half_width = cos.abs() * extent[0] / scale_x + sin.abs() * extent[1] / scale_y;
        let half_height = sin.abs() * extent[0] / scale_x + cos.abs() * extent[1] / scale_y;
        let [columns, rows] = self.pixel_ranges(region.centre, [half_width, half_height]);
        for y in rows {
            let dy = y as f32 + 0.5 - region.centre[1];
            for x in columns.clone() {
                // An `i32` converts to a float faster than a `usize`.
                let dx = x as i32 as f32 + 0.5 - region.centre[0];
                let in_box = [(cos * dx + sin * dy) * scale_x, (cos * dy - sin * dx) * scale_y];
                if let Some((colour, alpha)) = shader(in_box) {
                    self.blend([x, y], colour, alpha);
                }
            }
        }
    }

    /// The columns and rows of an axis-aligned box, clipped to the frame.
    fn pixel_ranges(&self, centre: Point, half_size: [f32; 2]) -> [Range<usize>; 2] {
        let frame_size = [self.shape.width, self.shape.height];
        [0, 1].map(|axis| {
            let to_pixel = |coordinate: f32| (coordinate.round() as usize).min(frame_size[axis]);
            to_pixel(centre[axis] - half_size[axis])..to_pixel(centre[axis] + half_size[axis])
        })
    }

    /// A greyscale frame gets the green channel.
    #[inline(always)]
    fn blend(&mut self, [x, y]: [usize; 2], [red, green, blue]: Colour, alpha: f32) {
        let FrameShape { channels, height, width } = self.shape;
        let mut blend_channel = |channel: usize, value: f32| {
            let pixel = &mut self.values[(channel * height + y) * width + x];
            *pixel += alpha * (value - *pixel);
        };
        if channels == 1 {
            blend_channel(0, green);
        } else {
            blend_channel(0, red);
            blend_channel(1, green);
            blend_channel(2, blue);
        }
    }
}
