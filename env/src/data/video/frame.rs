//! A frame or a still picture, and the parts of it that an agent is shown.

use std::path::Path;

use image::imageops::{FilterType, resize};
use image::{Rgb, RgbImage};

use crate::data::picture::Picture;
use crate::error::{DataError, fault};
use crate::geometry::{BBox, FrameShape, Point, RotatedBox};

/// A picture in 8-bit colour.
pub struct Frame(pub(super) RgbImage);

/// Part of a frame, at another scale.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Crop {
    /// From 0 to 1, by channel, row and column.
    pub pixels: Vec<f32>,
    /// Its size.
    pub shape: FrameShape,
    origin: Point,
    scale: f32,
}

impl Crop {
    /// From the frame's pixels to the window's.
    pub fn enter(&self, pose: RotatedBox) -> RotatedBox {
        pose.seen_from(self.origin, self.scale)
    }

    /// From the window's pixels to the frame's.
    pub fn leave(&self, pose: RotatedBox) -> RotatedBox {
        pose.seen_from(self.origin.map(|start| -start * self.scale), 1.0 / self.scale)
    }
}

impl Frame {
    /// Reads a PNG or JPEG file.
    pub fn open(path: &Path) -> Result<Self, DataError> {
        let image = Picture::open(path)?.0.into_rgb8();
        if is_cut_jpeg(&std::fs::read(path).map_err(|error| fault(path, error))?) {
            return Err(fault(path, "this JPEG is cut short"));
        }
        Ok(Self(image))
    }

    /// The width and height.
    pub fn size(&self) -> [usize; 2] {
        [self.0.width() as usize, self.0.height() as usize]
    }

    /// All of the frame, scaled into the top left of `shape`. The rest is black.
    pub fn fitted(&self, shape: FrameShape) -> Crop {
        let [width, height] = self.size().map(|side| side as f32);
        let scale = (shape.width as f32 / width).min(shape.height as f32 / height);
        let [across, down] = [width, height].map(|side| ((side * scale).round() as u32).max(1));
        let mut field = RgbImage::new(shape.width as u32, shape.height as u32);
        image::imageops::replace(&mut field, &resize(&self.0, across, down, FilterType::Triangle), 0, 0);
        Crop { scale, ..Self(field).blocks([0, 0], shape, 1) }
    }

    /// What lies within `reach` boxes of `pose`, shrunk by a whole factor until the box is about `size` wide.
    ///
    /// So the work of an agent depends on neither the frame's size nor the object's.
    pub fn around(&self, pose: RotatedBox, reach: f32, size: f32, channels: usize) -> Crop {
        let frame = self.size();
        let factor =
            (((pose.size[0] * pose.size[1]).sqrt() / size).round() as usize).clamp(1, frame[0].min(frame[1]));
        let sides = pose.bounds().map_or([0.0; 4], BBox::values);
        let [(left, width), (top, height)] = [0, 1].map(|axis| {
            let edge =
                |side: f32| (pose.centre[axis] + side * reach * sides[2 + axis] as f32) as usize / factor;
            let (first, blocks) = (edge(-1.0).min(frame[axis] / factor - 1), frame[axis] / factor);
            (first * factor, (edge(1.0) + 1).clamp(first + 1, blocks) - first)
        });
        self.blocks([left, top], FrameShape { channels, height, width }, factor)
    }

    /// The means of square blocks, from a corner on.
    fn blocks(&self, [left, top]: [usize; 2], shape: FrameShape, factor: usize) -> Crop {
        let FrameShape { channels, height, width } = shape;
        let (mut pixels, mut sums) = (vec![0.0; shape.values()], vec![0_i32; 3 * width * factor]);
        let weights = if channels == 1 { [0.3, 0.59, 0.11] } else { [1.0; 3] };
        let weights = weights.map(|weight| weight / (255.0 * (factor as f32).powi(2)));
        let mut lines = self.0.chunks(3 * self.size()[0]).skip(top);
        for y in 0..height {
            sums.fill(0);
            for line in lines.by_ref().take(factor) {
                sums.iter_mut().zip(&line[3 * left..]).for_each(|(sum, &byte)| *sum += i32::from(byte));
            }
            for (channel, weight) in weights.into_iter().enumerate() {
                let row = &mut pixels[(channel % channels * height + y) * width..][..width];
                for column in 0..factor {
                    let sums = sums.chunks_exact(3 * factor).map(|block| block[3 * column + channel]);
                    row.iter_mut().zip(sums).for_each(|(pixel, sum)| *pixel += weight * sum as f32);
                }
            }
        }
        Crop { pixels, shape, origin: [left as f32, top as f32], scale: 1.0 / factor as f32 }
    }

    /// Draws a box in green.
    pub fn outline(&mut self, rect: BBox) {
        let ([x, y, width, height], thickness) = (rect.values(), f64::from(self.0.height() / 400 + 2));
        let (right, bottom) = (x + width - thickness, y + height - thickness);
        for [x, y, across, down] in [
            [x, y, width, thickness],
            [x, bottom, width, thickness],
            [x, y, thickness, height],
            [right, y, thickness, height],
        ] {
            for row in y as u32..((y + down) as u32).min(self.0.height()) {
                for column in x as u32..((x + across) as u32).min(self.0.width()) {
                    self.0.put_pixel(column, row, Rgb([40, 255, 80]));
                }
            }
        }
    }
}

/// Whether its last marker begins a scan. The decoder would silently fill the rest with grey.
fn is_cut_jpeg(bytes: &[u8]) -> bool {
    let is_marker = |pair: &&[u8]| pair[0] == 0xff && !matches!(pair[1], 0 | 0xd0..=0xd7 | 0xff);
    bytes.starts_with(&[0xff, 0xd8]) && bytes.windows(2).rfind(is_marker) == Some(&[0xff, 0xda])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Red grows to the right and green downwards, so a pixel tells where it came from.
    fn ramp() -> Frame {
        Frame(RgbImage::from_fn(200, 90, |x, y| Rgb([x as u8, y as u8, 7])))
    }

    #[test]
    fn a_window_knows_where_each_of_its_pixels_came_from() {
        let pose = RotatedBox { centre: [150.0, 10.0], size: [36.0, 16.0], angle: 0.0 };
        let window = ramp().around(pose, 2.0, 8.0, 3);
        assert_eq!(window.shape, FrameShape { channels: 3, height: 15, width: 40 });
        assert_eq!(window.enter(pose).size, [12.0, 16.0 / 3.0]);
        for (x, y) in [(0, 0), (39, 14), (7, 3)] {
            let source = window.leave(RotatedBox::square([x as f32 + 0.5, y as f32 + 0.5], 1.0)).centre;
            let seen = [0, 1].map(|plane| 255.0 * window.pixels[(plane * 15 + y) * 40 + x] + 0.5);
            assert!((source[0] - seen[0]).hypot(source[1] - seen[1]) < 1e-3, "{source:?} and {seen:?}");
        }
    }

    #[test]
    fn a_window_far_outside_or_larger_than_the_frame_is_not_empty() {
        for (centre, side) in [([-500.0, 900.0], 10.0), ([100.0, 40.0], 1e5)] {
            assert!(!ramp().around(RotatedBox::square(centre, side), 2.0, 8.0, 1).pixels.is_empty());
        }
    }

    #[test]
    fn a_wide_frame_fills_the_top_of_its_field() {
        let window = ramp().fitted(FrameShape { channels: 1, height: 20, width: 20 });
        assert!(window.pixels[..180].iter().all(|&value| value > 0.0) && window.pixels[180..] == [0.0; 220]);
        assert_eq!(
            window.leave(RotatedBox::square([20.0, 9.0], 2.0)),
            RotatedBox::square([200.0, 90.0], 20.0)
        );
    }
}
