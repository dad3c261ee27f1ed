//! The one reader of image files, for data sets, predictions and the frames of a video.

use std::io::Cursor;
use std::path::Path;

use image::{DynamicImage, ImageDecoder, ImageReader, ImageResult, Limits};

use super::jpeg;
use super::range::PixelRange;
use crate::data::listing::IMAGE_FORMATS;
use crate::error::DataError;

/// The limit of a file. That of its decoded pixels is the same, by the `image` crate's default.
const MAX_MIB: u64 = 512;

/// The bytes of an image file.
pub(crate) struct EncodedImage<'a> {
    path: &'a Path,
    pub(crate) bytes: Vec<u8>,
}

impl<'a> EncodedImage<'a> {
    pub(crate) fn read(path: &'a Path) -> Result<Self, DataError> {
        let error = |cause| DataError::new(path, cause);
        if path.metadata().map_err(error)?.len() > MAX_MIB << 20 {
            return Err(DataError::new(path, format!("larger than the limit of {MAX_MIB} MiB")));
        }
        Ok(Self { path, bytes: std::fs::read(path).map_err(error)? })
    }

    /// The range of its values, if it has 16 bits and is readable. Any other is not decoded.
    pub(crate) fn range(&self) -> Option<PixelRange> {
        let colour = self.decoder().ok()?.color_type();
        let is_16_bit = colour.bytes_per_pixel() == 2 * colour.channel_count();
        PixelRange::of(&is_16_bit.then(|| self.decode())?.ok()?)
    }

    /// The image, turned as its EXIF data says, and at its own bit depth.
    pub(crate) fn decode(&self) -> Result<DynamicImage, DataError> {
        let completed = jpeg::with_end_marker(&self.bytes).map(|bytes| Self { path: self.path, bytes });
        let image = completed.as_ref().unwrap_or(self).decode_leniently()?;
        if self.is_truncated(&image) {
            return Err(DataError::new(self.path, "this JPEG is cut short"));
        }
        let floats = image.as_flat_samples_f32().map_or(&[][..], |flat| flat.samples);
        if let Some(value) = floats.iter().find(|value| !(0.0..=1.0).contains(*value)) {
            let cause = format!("it holds the float {value}: save floats from 0 to 1, or 16-bit integers");
            return Err(DataError::new(self.path, cause));
        }
        Ok(image)
    }

    /// Whether the decoder had to make up a part of `decoded`.
    pub(crate) fn is_truncated(&self, decoded: &DynamicImage) -> bool {
        jpeg::is_truncated(&self.bytes, decoded)
    }

    /// Whatever the decoder makes of it.
    pub(crate) fn decode_leniently(&self) -> Result<DynamicImage, DataError> {
        let decode = || -> ImageResult<DynamicImage> {
            let mut decoder = self.decoder()?;
            Limits::default().reserve(decoder.total_bytes())?;
            let orientation = decoder.orientation()?;
            let mut image = DynamicImage::from_decoder(decoder)?;
            image.apply_orientation(orientation);
            Ok(image)
        };
        decode().map_err(|error| {
            let cause = format!("not a readable {IMAGE_FORMATS} image of at most {MAX_MIB} MiB: {error}");
            DataError::new(self.path, cause)
        })
    }

    fn decoder(&self) -> ImageResult<impl ImageDecoder> {
        ImageReader::new(Cursor::new(&self.bytes)).with_guessed_format()?.into_decoder()
    }
}
