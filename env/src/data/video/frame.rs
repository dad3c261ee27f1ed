//! A frame of a video, or a still image.

use std::io::Cursor;
use std::path::Path;

use image::buffer::ConvertBuffer;
use image::imageops::{self, FilterType};
use image::{DynamicImage, ImageFormat, RgbImage};

use super::crop::Crop;
use crate::data::picture::Picture;
use crate::data::signature::SIGNATURE;
use crate::error::DataError;
use crate::geometry::{BBox, FrameShape, RotatedBox};

/// The largest width or height of a video's frame.
pub(super) const MAX_SIDE: usize = 16_384;

pub(super) fn require_side([width, height]: [usize; 2]) -> Result<(), String> {
    match width.max(height) {
        ..=MAX_SIDE => Ok(()),
        _ => Err(format!("it is {width}×{height}, and the limit is {MAX_SIDE} a side")),
    }
}

/// An 8-bit RGB image.
#[derive(Clone)]
pub struct Frame(pub(crate) RgbImage);

impl Frame {
    /// Reads an image file, as [`Picture::open`] does.
    pub fn open(path: &Path) -> Result<Self, DataError> {
        Ok(Self::from_image(Picture::open(path)?.0))
    }

    /// It drops any alpha channel.
    pub(super) fn from_image(image: DynamicImage) -> Self {
        Self(match image {
            // The general conversion goes through floats.
            DynamicImage::ImageLuma8(grey) => grey.convert(),
            image => image.into_rgb8(),
        })
    }

    /// A frame from `[height, width, 3]` bytes. It is an error unless they are that many, and some.
    pub fn from_rgb8(width: usize, height: usize, pixels: Vec<u8>) -> Result<Self, DataError> {
        let count = pixels.len();
        let fits = count > 0 && width.saturating_mul(height).saturating_mul(3) == count;
        let sides = width.try_into().ok().zip(height.try_into().ok()).filter(|_| fits);
        let image = sides.and_then(|(width, height)| RgbImage::from_raw(width, height, pixels));
        let cause = || format!("{count} bytes are no RGB image of {width}×{height}");
        image.map(Self).ok_or_else(|| DataError::new("frame".as_ref(), cause()))
    }

    /// Its `[height, width, 3]` bytes.
    pub fn as_rgb8(&self) -> &[u8] {
        &self.0
    }

    /// The bytes of a PNG file, with foveate's [signature](crate::data::signature).
    pub fn to_png(&self) -> Vec<u8> {
        let mut bytes = Cursor::new(Vec::new());
        self.0.write_to(&mut bytes, ImageFormat::Png).expect("PNG holds any RGB image");
        [bytes.get_ref(), SIGNATURE.as_bytes()].concat()
    }

    /// The bytes of a JPEG file, at a `quality` from 1 to 100.
    ///
    /// # Panics
    /// If a side has more than 65,535 pixels, which no video's frame has.
    pub fn to_jpeg(&self, quality: u8) -> Vec<u8> {
        let [width, height] = self.size().map(|side| side.try_into().expect("the side fits JPEG"));
        let mut bytes = Vec::new();
        let mut encoder = jpeg_encoder::Encoder::new(&mut bytes, quality);
        // Videos and cameras keep no finer colours either, and it halves the work.
        encoder.set_sampling_factor(jpeg_encoder::SamplingFactor::R_4_2_0);
        encoder.encode(&self.0, width, height, jpeg_encoder::ColorType::Rgb).expect("it writes to memory");
        bytes
    }

    /// `[width, height]` in pixels.
    pub fn size(&self) -> [usize; 2] {
        [self.0.width() as usize, self.0.height() as usize]
    }

    /// The whole frame, resized to fit `shape` and padded with black on the right or at the bottom.
    pub fn fitted(&self, shape: FrameShape) -> Crop {
        let [width, height] = self.size().map(|side| side as f32);
        let scale = (shape.width as f32 / width).min(shape.height as f32 / height);
        let [new_width, new_height] = [width, height].map(|side| ((side * scale).round() as u32).max(1));
        let resized = imageops::resize(&self.0, new_width, new_height, FilterType::Triangle);
        let mut padded = RgbImage::new(shape.width as u32, shape.height as u32);
        imageops::replace(&mut padded, &resized, 0, 0);

        let mut crop = Crop::average_pool(&padded, [0, 0], shape, 1);
        crop.scale = scale;
        crop
    }

    /// The search region within `radius` box sizes of `target`'s centre, clipped to the frame.
    ///
    /// It is downsampled by a whole factor until the target is about `target_size` pixels wide.
    /// So a tracker's cost depends on neither the frame's size nor the object's.
    pub fn around(&self, target: RotatedBox, radius: f32, target_size: f32, channels: usize) -> Crop {
        let [frame_width, frame_height] = self.size();
        let factor =
            ((target.mean_side() / target_size).round() as usize).clamp(1, frame_width.min(frame_height));
        // The first block and the number of blocks along one axis. There is at least one.
        let block_span = |centre: f32, box_side: f64, frame_side: usize| {
            let num_blocks = frame_side / factor;
            let half_extent = radius * box_side as f32;
            let first = ((centre - half_extent) as usize / factor).min(num_blocks - 1);
            let end = ((centre + half_extent) as usize / factor + 1).clamp(first + 1, num_blocks);
            (first, end - first)
        };
        let [_, _, box_width, box_height] = target.bounds().map_or([0.0; 4], BBox::values);
        let (first_column, width) = block_span(target.centre[0], box_width, frame_width);
        let (first_row, height) = block_span(target.centre[1], box_height, frame_height);
        let corner = [first_column * factor, first_row * factor];
        Crop::average_pool(&self.0, corner, FrameShape { channels, height, width }, factor)
    }
}

impl From<Frame> for Picture {
    fn from(frame: Frame) -> Self {
        Self(frame.0.into())
    }
}

impl Picture {
    /// The picture in 8-bit RGB, on grey where it is transparent.
    pub fn into_frame(self) -> Frame {
        let opaque = if self.0.has_alpha() { self.composite_over(Self::GREY).into() } else { self.0 };
        Frame::from_image(opaque)
    }
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;

    /// Red is x and green is y, so a pixel tells where it came from.
    fn ramp() -> Frame {
        Frame(RgbImage::from_fn(200, 90, |x, y| Rgb([x as u8, y as u8, 7])))
    }

    #[test]
    fn a_crop_maps_each_of_its_pixels_back_to_the_frame() {
        let target = RotatedBox { centre: [150.0, 10.0], size: [36.0, 16.0], angle: 0.0 };
        let crop = ramp().around(target, 2.0, 8.0, 3);
        assert_eq!(crop.shape, FrameShape { channels: 3, height: 15, width: 40 });
        assert_eq!(crop.box_in_crop(target).size, [12.0, 16.0 / 3.0]);
        for (x, y) in [(0, 0), (39, 14), (7, 3)] {
            let mapped = crop.box_in_frame(RotatedBox::square([x as f32 + 0.5, y as f32 + 0.5], 1.0)).centre;
            let actual = [0, 1].map(|channel| 255.0 * crop.pixels[(channel * 15 + y) * 40 + x] + 0.5);
            assert!((mapped[0] - actual[0]).hypot(mapped[1] - actual[1]) < 1e-3, "{mapped:?} and {actual:?}");
        }
    }

    #[test]
    fn a_crop_far_outside_or_larger_than_the_frame_is_not_empty() {
        for (centre, side) in [([-500.0, 900.0], 10.0), ([100.0, 40.0], 1e5)] {
            assert!(!ramp().around(RotatedBox::square(centre, side), 2.0, 8.0, 1).pixels.is_empty());
        }
    }

    #[test]
    fn a_wide_frame_is_padded_at_the_bottom() {
        let crop = ramp().fitted(FrameShape { channels: 1, height: 20, width: 20 });
        let (image, padding) = crop.pixels.split_at(9 * 20);
        assert!(image.iter().all(|&value| value > 0.0));
        assert_eq!(padding, [0.0; 11 * 20]);
        assert_eq!(
            crop.box_in_frame(RotatedBox::square([20.0, 9.0], 2.0)),
            RotatedBox::square([200.0, 90.0], 20.0)
        );
    }
}
