//! Decoding PNG and JPEG files, and letterboxing them.

use std::path::Path;

use image::imageops::FilterType;
use image::{DynamicImage, ImageDecoder, ImageReader, ImageResult, Rgba, RgbaImage};
use rayon::prelude::*;

use crate::error::DataError;
use crate::geometry::{FrameShape, Point};

/// The most memory that the decoded images of a data set may use.
const MAX_GIB: f64 = 8.0;
/// The most unreadable files that an error lists.
const MAX_LISTED_FAILURES: usize = 20;

/// A decoded image file.
pub struct Picture(pub(crate) DynamicImage);

impl Picture {
    /// A background on which both light and dark drawings show.
    pub const GREY: u8 = 128;

    /// Reads a PNG or JPEG file, whatever its extension, and applies its EXIF orientation.
    pub fn open(path: &Path) -> Result<Self, DataError> {
        decode(path).map(Self).map_err(|error| {
            DataError::new(path, format!("not a readable PNG or JPEG of at most 512 MiB: {error}"))
        })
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

    fn composite_over(&self, background: u8) -> RgbaImage {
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

fn decode(path: &Path) -> ImageResult<DynamicImage> {
    let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
    image::Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image)
}

/// Decodes `items` in parallel, to `[items, image_bytes]`. An error names `folder` and lists the bad files.
pub(crate) fn decode_all<T: Sync>(
    folder: &Path,
    items: &[T],
    image_bytes: usize,
    decode: impl Fn(&T) -> Result<Vec<u8>, DataError> + Sync,
) -> Result<Vec<u8>, DataError> {
    let count = items.len();
    let gib = (count * image_bytes) as f64 / f64::from(1 << 30);
    if gib > MAX_GIB {
        let cause = format!("its {count} images would take {gib:.1} GiB, and the limit is {MAX_GIB} GiB");
        return Err(DataError::new(folder, cause + ": lower `env.canvas`"));
    }

    let mut images = vec![0; count * image_bytes];
    let decode_into =
        |(image, item): (&mut [u8], &T)| decode(item).map(|bytes| image.copy_from_slice(&bytes));
    let failures: Vec<DataError> =
        images.par_chunks_mut(image_bytes).zip(items).map(decode_into).filter_map(Result::err).collect();
    if failures.is_empty() {
        return Ok(images);
    }
    let list: String =
        failures.iter().take(MAX_LISTED_FAILURES).map(|error| format!("\n  {error}")).collect();
    Err(DataError::new(folder, format!("{} of {count} images cannot be used:{list}", failures.len())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_image_is_centred_and_its_transparent_part_shows_the_background() {
        let pixel = |x, _| Rgba(if x < 3 { [255, 0, 10, 255] } else { [0; 4] });
        let picture = Picture(RgbaImage::from_fn(4, 2, pixel).into());
        let letterboxed = picture.fit(FrameShape { channels: 3, height: 4, width: 4 }, 99);
        for (plane, value) in letterboxed.chunks(16).zip([255, 0, 10]) {
            let row = [value, value, value, 99];
            assert_eq!(plane, [[99; 4], row, row, [99; 4]].concat());
        }
        assert_eq!(picture.locate([-1.0, -0.5]), [0.0, 0.0]);
        assert_eq!(picture.locate([0.5, 0.5]), [3.0, 2.0]);
    }
}
