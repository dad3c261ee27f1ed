//! Image files, and letterboxing them.

mod decode;
mod jpeg;
mod range;
#[cfg(test)]
mod tests;

use std::path::Path;

use image::imageops::FilterType;
use image::{DynamicImage, Rgba, RgbaImage};

pub(crate) use decode::EncodedImage;
pub(crate) use range::PixelRange;

use crate::error::DataError;
use crate::geometry::{FrameShape, Point};

/// How the images of one run or video are decoded.
#[derive(Clone, Copy)]
pub(crate) struct Reader {
    pub(crate) range: Option<PixelRange>,
    /// Runs before format 3 did not turn a WebP file whose EXIF data have a prefix.
    pub(crate) skips_prefixed_exif: bool,
}

impl Reader {
    pub(crate) fn open(self, path: &Path) -> Result<Picture, DataError> {
        Ok(Picture::new(self.decode(path)?, self.range, path))
    }

    /// At its own bit depth.
    pub(crate) fn decode(self, path: &Path) -> Result<DynamicImage, DataError> {
        EncodedImage::read(path)?.decode(self.skips_prefixed_exif)
    }
}

/// A decoded image file.
#[derive(Clone)]
pub struct Picture(pub(crate) DynamicImage);

impl Picture {
    /// A background on which both light and dark drawings show.
    pub const GREY: u8 = 128;

    /// Reads an image file, whatever its extension, and applies its EXIF orientation.
    ///
    /// A 16-bit image is taken to have the least of 8, 10, 12, 14 and 16 bits that holds its values.
    pub fn open(path: &Path) -> Result<Self, DataError> {
        Self::open_in(path, None)
    }

    /// Opens an image, given the `range` of 16-bit values that it shares with other images.
    pub(crate) fn open_in(path: &Path, range: Option<PixelRange>) -> Result<Self, DataError> {
        Reader { range, skips_prefixed_exif: false }.open(path)
    }

    pub(crate) fn new(image: DynamicImage, range: Option<PixelRange>, path: &Path) -> Self {
        let own_range = || {
            let range = PixelRange::of(&image)?.of_sensor();
            tracing::info!("{}: reading {range}", path.display());
            Some(range)
        };
        match range.or_else(own_range) {
            Some(range) => Self(range.apply(image)),
            None => Self(image),
        }
    }

    /// Letterboxes the image: resizes it to fit the square `shape`, and centres it. Returns `[C, H, W]`.
    ///
    /// The grey level `background` pads it, and shows through where it is transparent.
    pub fn fit(&self, shape: FrameShape, background: u8) -> Vec<u8> {
        let side = shape.width;
        let opaque = DynamicImage::from(self.composite_over(background));
        let resized = opaque.resize(side as u32, side as u32, FilterType::Triangle);
        let width = resized.width() as usize;
        let left = (side - width) / 2;
        let top = (side - resized.height() as usize) / 2;
        let channels_last = if shape.channels == 1 {
            resized.into_luma8().into_raw()
        } else {
            resized.into_rgb8().into_raw()
        };

        let mut output = vec![background; shape.values()];
        for (index, pixel) in channels_last.chunks(shape.channels).enumerate() {
            let y = top + index / width;
            let x = left + index % width;
            for (plane, &value) in output.chunks_mut(side * side).zip(pixel) {
                plane[y * side + x] = value;
            }
        }
        output
    }

    /// `[width, height]` in pixels.
    pub fn size(&self) -> [usize; 2] {
        [self.0.width() as usize, self.0.height() as usize]
    }

    /// Converts a gaze location in `[-1, 1]²` on the [letterboxed](Self::fit) image to this one's pixels.
    pub fn locate(&self, [x, y]: [f32; 2]) -> Point {
        let [width, height] = self.size().map(|side| side as f32);
        let longer_side = width.max(height);
        [(width + x * longer_side) / 2.0, (height + y * longer_side) / 2.0]
    }

    pub(super) fn composite_over(&self, background: u8) -> RgbaImage {
        let mut image = self.0.to_rgba8();
        for Rgba([colour @ .., alpha]) in image.pixels_mut() {
            let opacity = u16::from(*alpha);
            let backdrop = u16::from(background) * (255 - opacity);
            *colour = colour.map(|value| ((u16::from(value) * opacity + backdrop) / 255) as u8);
            *alpha = 255;
        }
        image
    }
}
