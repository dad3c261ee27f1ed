//! A video file or a pipe: how it is decoded, and when each of its frames is shown.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use image::DynamicImage;

use super::decoder::{Decoder, Decoding};
use super::log::FrameInfo;
use crate::data::listing::has_extension;
use crate::data::picture::PixelRange;
use crate::error::DataError;

/// What ffmpeg assumes of a stream that states no rate.
const GUESSED_RATE: f64 = 25.0;
/// From HDR to BT.709: for an ffmpeg with zimg, and for one from version 8 on.
const TONE_MAPPINGS: [&str; 2] = [
    "zscale=t=linear:npl=100,format=gbrpf32le,zscale=p=bt709,tonemap=mobius,zscale=t=bt709",
    "scale=out_primaries=bt709:out_transfer=bt709:intent=relative_colorimetric",
];

pub(super) struct VideoFile {
    decoder: Decoder,
    /// The first frame, until it is read.
    waiting: Option<(DynamicImage, FrameInfo)>,
    pub(super) first: FrameInfo,
    /// Set if its frames have 16 bits.
    pub(super) range: Option<PixelRange>,
    /// The rate that a stream without timestamps states.
    bare_rate: Option<f64>,
    frames_read: usize,
}

impl VideoFile {
    /// Its first frame tells how to decode it. Only a file can then be started again.
    pub(super) fn open(path: &Path, stop: &Arc<AtomicBool>) -> Result<Self, DataError> {
        if is_tiff_stack(path) {
            let cure = "save its pages as a folder of images, as `magick stack.tif frames/%04d.png` does";
            return Err(DataError::new(path, format!("ffmpeg reads only the first page of a TIFF: {cure}")));
        }
        let start = |decoding| Self::start(path, decoding, stop);
        let mut file = start(Decoding::default())?;
        let FrameInfo { is_16_bit, is_hdr, is_bare, rate, .. } = file.first;
        if is_16_bit && path.is_file() {
            let wide = Decoding { is_16_bit, ..Decoding::default() };
            file = Self { range: start(wide)?.range_of_all(stop), ..start(wide)? };
        } else if is_hdr {
            let mapped = |filters| start(Decoding { filters, ..Decoding::default() }).ok();
            match TONE_MAPPINGS.into_iter().filter(|_| path.is_file()).find_map(mapped) {
                Some(mapped) => file = mapped,
                None => tracing::warn!(
                    "{} is HDR, and looks pale: only a file is tone-mapped, by an ffmpeg with zscale or from version 8 on",
                    path.display()
                ),
            }
        }
        let is_stated = |&rate: &f64| {
            let otherwise = Decoding { assumed_rate: Some(1), ..Decoding::default() };
            rate != GUESSED_RATE
                || (path.is_file() && start(otherwise).is_ok_and(|file| file.first.rate == Some(rate)))
        };
        file.bare_rate = rate.filter(|_| is_bare).filter(is_stated);
        Ok(file)
    }

    pub(super) fn start(path: &Path, decoding: Decoding, stop: &Arc<AtomicBool>) -> Result<Self, DataError> {
        let mut decoder = Decoder::start(path, decoding, stop)?;
        let (image, first) = decoder.read()?.expect("a video without frames is an error");
        let waiting = Some((image, first.clone()));
        Ok(Self { decoder, waiting, first, range: None, bare_rate: None, frames_read: 0 })
    }

    /// The next frame with its time, or `None` at the end.
    pub(super) fn read(&mut self) -> Result<Option<(DynamicImage, Option<f64>)>, DataError> {
        let next = self.waiting.take().map_or_else(|| self.decoder.read(), |first| Ok(Some(first)))?;
        let counted = self.bare_rate.map(|rate| self.frames_read as f64 / rate);
        self.frames_read += 1;
        Ok(next.map(|(image, info)| (image, if info.is_bare { counted } else { info.time })))
    }

    /// Damage is reported when the next pass meets it.
    fn range_of_all(mut self, stop: &AtomicBool) -> Option<PixelRange> {
        let frames = std::iter::from_fn(|| self.read().ok()?).take_while(|_| !stop.load(Ordering::Relaxed));
        PixelRange::choose(frames.filter_map(|(image, _)| PixelRange::of(&image)))
    }
}

fn is_tiff_stack(path: &Path) -> bool {
    let pages = || tiff::decoder::Decoder::new(File::open(path).ok()?).ok();
    has_extension(path, "tif tiff") && pages().is_some_and(|pages| pages.more_images())
}

#[cfg(test)]
mod tests {
    use tiff::encoder::TiffEncoder;
    use tiff::encoder::colortype::Gray8;

    use super::*;

    #[test]
    fn a_tiff_of_several_pages_is_refused() {
        let file = tempfile::Builder::new().suffix(".TIF").tempfile().unwrap();
        let mut stack = TiffEncoder::new(file.as_file()).unwrap();
        stack.write_image::<Gray8>(2, 2, &[0; 4]).unwrap();
        assert!(!is_tiff_stack(file.path()));
        stack.write_image::<Gray8>(2, 2, &[9; 4]).unwrap();
        let error = VideoFile::open(file.path(), &Arc::default()).err().unwrap();
        assert!(error.to_string().contains("only the first page"));
    }
}
