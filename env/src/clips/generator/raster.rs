//! A frame that is being painted.

use std::ops::Range;

use crate::geometry::{FrameShape, Point, RotatedBox};

pub(super) type Colour = [f32; 3];

pub(super) struct Raster<'a> {
    pub(super) values: &'a mut [f32],
    pub(super) shape: FrameShape,
}

impl<'a> Raster<'a> {
    pub(super) fn new(values: &'a mut [f32], shape: FrameShape) -> Self {
        Self { values, shape }
    }

    /// Gives each pixel the colour at its middle.
    pub(super) fn cover(&mut self, colour: impl Fn(Point) -> Colour) {
        for y in 0..self.shape.height {
            for x in 0..self.shape.width {
                self.blend([x, y], colour([x as f32 + 0.5, y as f32 + 0.5]), 1.0);
            }
        }
    }

    /// Fills the pixels whose middles lie in an upright box.
    pub(super) fn fill(&mut self, area: RotatedBox, colour: Colour) {
        let [columns, rows] = self.spans(area.centre, area.size.map(|side| side / 2.0));
        rows.for_each(|y| columns.clone().for_each(|x| self.blend([x, y], colour, 1.0)));
    }

    /// Lays a picture over the sheet. Its box is `[-1, 1]²`, and nothing of it lies past `reach`.
    pub(super) fn stamp(
        &mut self,
        pose: RotatedBox,
        reach: [f32; 2],
        picture: impl Fn(Point) -> Option<(Colour, f32)>,
    ) {
        let ((sin, cos), [across, down]) = (pose.angle.sin_cos(), pose.size.map(|side| 2.0 / side));
        let halves =
            [[cos, sin], [sin, cos]].map(|[a, b]| a.abs() * reach[0] / across + b.abs() * reach[1] / down);
        let [columns, rows] = self.spans(pose.centre, halves);
        for y in rows {
            for x in columns.clone() {
                let (dx, dy) = (x as i32 as f32 + 0.5 - pose.centre[0], y as f32 + 0.5 - pose.centre[1]);
                if let Some((colour, opacity)) =
                    picture([(cos * dx + sin * dy) * across, (cos * dy - sin * dx) * down])
                {
                    self.blend([x, y], colour, opacity);
                }
            }
        }
    }

    fn spans(&self, centre: Point, halves: [f32; 2]) -> [Range<usize>; 2] {
        let ends = [self.shape.width, self.shape.height];
        let pixel =
            |axis: usize, side: f32| ((centre[axis] + side * halves[axis]).round() as usize).min(ends[axis]);
        [0, 1].map(|axis| pixel(axis, -1.0)..pixel(axis, 1.0))
    }

    /// A grey sheet takes the green.
    #[inline(always)]
    fn blend(&mut self, [x, y]: [usize; 2], colour: Colour, opacity: f32) {
        let FrameShape { channels, height, width } = self.shape;
        let mut mix = |plane: usize, value: f32| {
            let pixel = &mut self.values[(plane * height + y) * width + x];
            *pixel += opacity * (value - *pixel);
        };
        if channels == 1 { mix(0, colour[1]) } else { (0..3).for_each(|plane| mix(plane, colour[plane])) }
    }
}
