//! Cuts, resizes and mirrors frames.

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x3;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};
use image::{RgbImage, imageops};

use super::frame::Frame;
use crate::geometry::BBox;

impl Frame {
    /// The part of `region` that lies in the frame, resized bilinearly and with antialiasing, as Pillow does.
    ///
    /// # Panics
    /// If the region misses the frame.
    pub fn resized_crop(&self, region: BBox, [width, height]: [usize; 2]) -> Self {
        let [x, y, across, down] = region.values();
        let [left, top] = [x, y].map(|start| start.max(0.0));
        // The margin keeps a rounded sum inside the frame.
        let extent = |start: f64, end: f64, side: u32| end.min(f64::from(side) - 1e-9) - start;
        let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Bilinear)).crop(
            left,
            top,
            extent(left, x + across, self.0.width()),
            extent(top, y + down, self.0.height()),
        );
        let mut output = RgbImage::new(width as u32, height as u32);
        let source = TypedImageRef::<U8x3>::from_buffer(self.0.width(), self.0.height(), &self.0);
        let target = TypedImage::from_buffer(width as u32, height as u32, &mut output);
        Resizer::new()
            .resize_typed(&source.expect("it is RGB"), &mut target.expect("it is RGB"), &options)
            .expect("the region meets the frame");
        Self(output)
    }

    /// The box of the whole frame.
    pub fn bounds(&self) -> BBox {
        let [width, height] = self.size().map(|side| side as f64);
        BBox::new([0.0, 0.0, width, height]).expect("a frame has pixels")
    }

    /// Swaps left and right, top and bottom, or both.
    pub fn mirrored(mut self, [horizontally, vertically]: [bool; 2]) -> Self {
        if horizontally {
            imageops::flip_horizontal_in_place(&mut self.0);
        }
        if vertically {
            imageops::flip_vertical_in_place(&mut self.0);
        }
        self
    }

    /// `[3, H, W]`, from 0 to 1.
    pub fn to_planes(&self) -> Vec<f32> {
        let plane = |colour: usize| self.0.chunks_exact(3).map(move |pixel| f32::from(pixel[colour]) / 255.0);
        let mut planes = Vec::with_capacity(self.0.len());
        (0..3).for_each(|colour| planes.extend(plane(colour)));
        planes
    }
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;

    fn bytes(frame: &Frame) -> Vec<u8> {
        frame.to_planes().iter().map(|value| (255.0 * value).round() as u8).collect()
    }

    /// Red is 4x and green is 4y, so a pixel tells where it came from.
    fn ramp() -> Frame {
        Frame(RgbImage::from_fn(60, 40, |x, y| Rgb([4 * x as u8, 4 * y as u8, 7])))
    }

    #[test]
    fn a_crop_averages_the_pixels_around_each_of_its_own() {
        let crop = ramp().resized_crop(BBox::new([10.0, 20.0, 8.0, 4.0]).unwrap(), [2, 1]);
        // The centres are at the pixels 11.5 and 15.5 of the row 21.5.
        assert_eq!(bytes(&crop), [46, 62, 86, 86, 7, 7]);
    }

    #[test]
    fn a_region_is_cut_to_the_frame_and_mirroring_reverses_an_axis() {
        let corner = ramp().resized_crop(BBox::new([58.0, -5.0, 9.0, 7.0]).unwrap(), [2, 2]);
        assert_eq!(bytes(&corner)[..8], [232, 236, 232, 236, 0, 0, 4, 4]);
        assert_eq!(bytes(&corner.clone().mirrored([true, false]))[..8], [236, 232, 236, 232, 0, 0, 4, 4]);
        assert_eq!(bytes(&corner.mirrored([false, true]))[..8], [232, 236, 232, 236, 4, 4, 0, 0]);
    }
}
