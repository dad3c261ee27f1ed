//! A software rasteriser for one frame.

use crate::clips::scan::{for_each_pixel, pixel_ranges};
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
        let half_size = region.size.map(|side| side / 2.0);
        let [columns, rows] = pixel_ranges(region.centre, half_size, [self.shape.width, self.shape.height]);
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
        for_each_pixel(region, extent, [self.shape.width, self.shape.height], |pixel, in_box| {
            if let Some((colour, alpha)) = shader(in_box) {
                self.blend(pixel, colour, alpha);
            }
        });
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
