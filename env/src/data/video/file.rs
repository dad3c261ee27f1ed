//! A video file or a pipe: how it is decoded, and how a frame of it is reached.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use image::DynamicImage;

use super::decoder::{Decoder, Decoding, Jump};
use super::frame::MAX_SIDE;
use super::log::FrameInfo;
use super::packets::{CHECKED_FRAMES, Packets, first_frames};
use super::timeline::Timeline;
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
/// Starting ffmpeg takes as long as reading so many frames.
const RESTART_FRAMES: usize = 16;
/// Reading a frame takes as long as decoding so many within ffmpeg.
const READ_COST: usize = 4;

pub(super) struct VideoFile {
    path: PathBuf,
    decoding: Decoding,
    /// None until a frame is needed, since a jump would replace it.
    decoder: Option<Decoder>,
    /// A frame that is decoded, until it is read.
    waiting: Option<(DynamicImage, FrameInfo)>,
    pub(super) first: FrameInfo,
    /// Set if its frames have 16 bits.
    pub(super) range: Option<PixelRange>,
    /// The rate that a stream without timestamps states.
    bare_rate: Option<f64>,
    /// The index of the next frame.
    position: usize,
    /// Set while its packets are being listed.
    listing: Option<Packets>,
    /// Those that have been decoded, as far as the packets are checked against them.
    first_frames: Vec<FrameInfo>,
    /// Once its packets have been listed: their timeline, if they are its frames.
    packets: Option<Option<Arc<Timeline>>>,
    /// The timeline of its decoded frames, once that has been needed.
    decoded: Option<Arc<Timeline>>,
    has_jumped: bool,
    stop: Arc<AtomicBool>,
}

impl VideoFile {
    /// Its first frame tells how to decode it. Only a file can then be started again.
    ///
    /// A jump to the frame with the index `wanted` is prepared meanwhile.
    pub(super) fn open(path: &Path, wanted: usize, stop: &Arc<AtomicBool>) -> Result<Self, DataError> {
        if is_tiff_stack(path) {
            let cure = "save its pages as a folder of images, as `magick stack.tif frames/%04d.png` does";
            return Err(DataError::new(path, format!("ffmpeg reads only the first page of a TIFF: {cure}")));
        }
        let will_jump = wanted > RESTART_FRAMES && path.is_file();
        let listing = will_jump.then(|| Packets::start(path, stop)).transpose()?;
        let start = |decoding| Self::start(path, decoding, stop);
        let first_frames = if will_jump { first_frames(path, stop)? } else { Vec::new() };
        let mut file = match first_frames.first() {
            Some(first) => Self::unstarted(path, Decoding::default(), first.clone(), stop),
            None => start(Decoding::default())?,
        };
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
        Ok(Self { listing: listing.filter(|_| !is_bare), first_frames, ..file })
    }

    pub(super) fn start(path: &Path, decoding: Decoding, stop: &Arc<AtomicBool>) -> Result<Self, DataError> {
        let mut decoder = Decoder::start(path, decoding, stop)?;
        let (image, first) = decoder.read()?.expect("a video without frames is an error");
        let file = Self::unstarted(path, decoding, first.clone(), stop);
        Ok(Self { decoder: Some(decoder), waiting: Some((image, first)), ..file })
    }

    fn unstarted(path: &Path, decoding: Decoding, first: FrameInfo, stop: &Arc<AtomicBool>) -> Self {
        Self {
            path: path.to_owned(),
            decoding,
            decoder: None,
            first,
            waiting: None,
            range: None,
            bare_rate: None,
            position: 0,
            listing: None,
            first_frames: Vec::new(),
            packets: None,
            decoded: None,
            has_jumped: false,
            stop: stop.clone(),
        }
    }

    /// Another reader at the first frame, which shares all that this one has found out.
    pub(super) fn reopen(&self) -> Result<Self, DataError> {
        self.reopen_as(self.decoding)
    }

    /// As [`reopen`](Self::reopen). The frames stay in YUV if they can be written as they are.
    pub(super) fn reopen_planar(&self) -> Result<Self, DataError> {
        let FrameInfo { is_usual_yuv, is_hdr, .. } = self.first;
        // The image of the planes is half as high again, and must keep to the limit of a side.
        let fits = self.first.size.iter().all(|&side| side % 2 == 0 && side as usize <= MAX_SIDE / 2);
        self.reopen_as(Decoding { is_planar: is_usual_yuv && !is_hdr && fits, ..self.decoding })
    }

    pub(super) fn is_planar(&self) -> bool {
        self.decoding.is_planar
    }

    fn reopen_as(&self, decoding: Decoding) -> Result<Self, DataError> {
        if !self.path.is_file() {
            return Err(DataError::new(&self.path, "a pipe can be read only once: save the video to a file"));
        }
        let fresh = Self::unstarted(&self.path, decoding, self.first.clone(), &self.stop);
        let (packets, first_frames) = (self.packets.clone(), self.first_frames.clone());
        Ok(Self { range: self.range, bare_rate: self.bare_rate, packets, first_frames, ..fresh })
    }

    /// The next frame with its time, or `None` at the end.
    pub(super) fn read(&mut self) -> Result<Option<(DynamicImage, Option<f64>)>, DataError> {
        let decoder = match &mut self.decoder {
            Some(decoder) => decoder,
            None => self.decoder.insert(Decoder::start(&self.path, self.decoding, &self.stop)?),
        };
        let next = self.waiting.take().map_or_else(|| decoder.read(), |first| Ok(Some(first)))?;
        let Some((image, info)) = next else { return Ok(None) };
        let index = self.position;
        if self.has_jumped && self.packets()?.is_some_and(|packets| !packets.has_at(index, info.time)) {
            // A damaged packet gives no frame, so only a count from the start numbers those after it.
            *self = Self { packets: Some(None), ..self.reopen()? };
            self.seek(index)?;
            return self.read();
        }
        if index == self.first_frames.len() && index < CHECKED_FRAMES {
            self.first_frames.push(info.clone());
        }
        self.position += 1;
        let counted = self.bare_rate.map(|rate| index as f64 / rate);
        Ok(Some((image, if info.is_bare { counted } else { info.time })))
    }

    /// Makes the frame with this `index` the next.
    pub(super) fn seek(&mut self, index: usize) -> Result<(), DataError> {
        let is_near = (self.position..=self.position + RESTART_FRAMES).contains(&index);
        if !is_near && self.jump(index)? {
            return Ok(());
        }
        if index < self.position {
            *self = self.reopen()?;
        }
        while self.position < index && self.read()?.is_some() {
            self.require_no_stop()?;
        }
        Ok(())
    }

    /// It decodes all frames, unless the packets tell their times.
    pub(super) fn timeline(&mut self) -> Result<Arc<Timeline>, DataError> {
        if let Some(timeline) = self.packets()?.or(self.decoded.clone()) {
            return Ok(timeline);
        }
        let (mut file, mut times) = (self.reopen()?, Vec::new());
        while let Some((_, time)) = file.read()? {
            self.require_no_stop()?;
            times.push(time);
        }
        Ok(self.decoded.insert(Arc::new(Timeline::of_times(times))).clone())
    }

    /// Starts decoding at the key frame before `index`, if that is quicker than reading on. Returns whether it did.
    fn jump(&mut self, index: usize) -> Result<bool, DataError> {
        let Some(packets) = self.packets()? else { return Ok(false) };
        let index = index.min(packets.length());
        let (last, time) = (index.min(packets.length() - 1), |index| packets.time(index).unwrap_or_default());
        let keys = Vec::from_iter(packets.key_frames_to(last).take(2));
        if (self.position..self.position + RESTART_FRAMES + (last - keys[0]) / READ_COST).contains(&index) {
            return Ok(false);
        }
        // Some containers land after the key frame that they are asked for.
        let starts = keys.iter().filter(|&&key| key > 0).map(|&key| Some(time(key)));
        for sought in starts.chain([None]) {
            let jump = Jump { sought, target: time(last), size: self.first.size };
            let decoding = Decoding { jump: Some(jump), ..self.decoding };
            let mut decoder = Decoder::start(&self.path, decoding, &self.stop)?;
            let mut read = || decoder.read().ok().flatten();
            let is_target = |(_, info): &(_, FrameInfo)| packets.has_at(last, info.time);
            let first = read().filter(|(_, info)| info.is_key || sought.is_none());
            let target = first
                .and_then(|first| if is_target(&first) { Some(first) } else { read().filter(is_target) });
            if target.is_some() {
                self.waiting = target.filter(|_| index == last);
                (self.decoder, self.position, self.has_jumped) = (Some(decoder), index, true);
                return Ok(true);
            }
            self.require_no_stop()?;
        }
        self.packets = Some(None);
        Ok(false)
    }

    fn packets(&mut self) -> Result<Option<Arc<Timeline>>, DataError> {
        if self.packets.is_none() && self.path.is_file() && !self.first.is_bare {
            let listing = self.listing.take().map_or_else(|| Packets::start(&self.path, &self.stop), Ok)?;
            if self.first_frames.len() < CHECKED_FRAMES {
                self.first_frames = first_frames(&self.path, &self.stop)?;
            }
            self.packets = Some(listing.finish(&self.path, &self.first_frames, &self.stop)?.map(Arc::new));
        }
        Ok(self.packets.clone().flatten())
    }

    fn require_no_stop(&self) -> Result<(), DataError> {
        match self.stop.load(Ordering::Relaxed) {
            true => Err(DataError::system(&self.path, "stopped by a signal")),
            false => Ok(()),
        }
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
        let error = VideoFile::open(file.path(), 0, &Arc::default()).err().unwrap();
        assert!(error.to_string().contains("only the first page"));
    }
}
