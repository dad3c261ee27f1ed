//! Image sequences with the box of an object, as OTB, VOT, GOT-10k and LaSOT keep them. Frames stay on disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::frame::Frame;
use super::sequence::{find_sequences, frame_files, named_truths, range_of_images};
use super::source::ClipSource;
use crate::data::box_files::{BoxFile, absence};
use crate::data::dataset::Split;
use crate::data::image_set::{Thumbnail, hash};
use crate::data::picture::{Picture, Reader};
use crate::error::DataError;
use crate::geometry::BBox;

/// One frame shows the object, and another is searched for it.
pub(super) const MIN_BOXES: usize = 2;

/// The boxes of a resized video differ by their rounding: by less than this share of the first one's width.
const SAME_BOX: f64 = 0.15;

/// One object in an image sequence. It begins with a frame that has a box.
#[derive(Clone)]
pub struct LabelledVideo {
    name: String,
    read: Arc<dyn Fn(usize) -> Result<Frame, DataError> + Send + Sync>,
    /// The index that `read` has for its first frame.
    first: usize,
    boxes: Vec<Option<BBox>>,
    /// A hash of some of the whole sequence's files.
    identity: u64,
}

impl LabelledVideo {
    fn open(name: String, truth: &Path, reader: Reader) -> Result<Self, DataError> {
        let files = frame_files(&truth.with_file_name("."))?;
        let regions = BoxFile::open(truth)?.regions()?;
        let absent = absence::read(&absence::all_files(truth), truth, regions.len())?;
        let present = |(region, absent): (_, bool)| Some(region).filter(|_| !absent);
        let from_zero = |bbox: BBox| {
            let [x, y, width, height] = bbox.values();
            BBox::new([x - 1.0, y - 1.0, width, height]).filter(is_usable)
        };
        let mut boxes =
            Vec::from_iter(regions.into_iter().zip(absent).map(|row| from_zero(present(row)?.bbox()?)));
        let labelled = boxes.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        if labelled > 1 && !(labelled..=boxes.len()).contains(&files.len()) {
            // They may begin late or end early, as some of OTB's do, and nothing tells which.
            let (truth, rows, frames) = (truth.display(), boxes.len(), files.len());
            tracing::warn!(
                "{truth} has {rows} rows for {frames} frames: give each frame one row, with nan for a missing box"
            );
            boxes.clear();
        }
        boxes.resize(files.len(), None);
        // The first frame tells whether the others need a look.
        let range = range_of_images(&files[..1]).and_then(|_| range_of_images(&files));
        // An unreadable frame is named when its turn comes.
        let contents = |index: usize| hash(std::fs::read(&files[index]).unwrap_or_default());
        let identity =
            hash([files.len() as u64, contents(0), contents(files.len() / 2)].map(u64::to_le_bytes).concat());
        let read =
            move |index: usize| Ok(Frame::from_image(Reader { range, ..reader }.open(&files[index])?.0));
        Ok(Self { name, read: Arc::new(read), first: 0, boxes, identity }.split_off(0))
    }

    pub(super) fn of_source(
        source: Arc<dyn ClipSource>,
        split: Split,
        clip: usize,
        boxes: Vec<Option<BBox>>,
    ) -> Self {
        let name = format!("{split:?} clip {clip}");
        let read = Arc::new(move |index| source.frame(split, clip, index));
        let boxes = boxes.into_iter().map(|bbox| bbox.filter(is_usable)).collect();
        Self { identity: hash(&name), name, read, first: 0, boxes }.split_off(0)
    }

    /// The name of the video's folder.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// For each frame, with pixels counted from 0. A frame that does not show the object has none.
    pub fn boxes(&self) -> &[Option<BBox>] {
        &self.boxes
    }

    /// Reads a frame, counted from 0.
    pub fn frame(&self, index: usize) -> Result<Frame, DataError> {
        (self.read)(self.first + index)
    }

    pub(super) fn identity(&self) -> u64 {
        self.identity
    }

    /// Whether they have the same files, or one is the other re-encoded or resized, with its boxes.
    pub(super) fn has_frames_of(&self, other: &Self) -> bool {
        let last = self.boxes.iter().rposition(Option::is_some).unwrap_or(0);
        let scale = |video: &Self| video.boxes[0].map_or(1.0, |first| first.values()[2]);
        let is_in_place = |(ours, theirs): (&Option<BBox>, &Option<BBox>)| match ours.zip(*theirs) {
            Some((ours, theirs)) => (ours.values().into_iter().zip(theirs.values()))
                .all(|(a, b)| (a / scale(self) - b / scale(other)).abs() < SAME_BOX),
            None => ours.is_none() && theirs.is_none(),
        };
        let thumbnail = |video: &Self| Some(Thumbnail::of(&Picture(video.frame(last).ok()?.0.into())));
        self.identity == other.identity
            || (self.boxes.len() == other.boxes.len()
                && self.boxes.iter().zip(&other.boxes).all(is_in_place)
                && thumbnail(self)
                    .zip(thumbnail(other))
                    .is_some_and(|(ours, theirs)| ours.resembles(&theirs)))
    }

    /// Takes the frames from the first box at or after `start` on.
    pub(super) fn split_off(&mut self, start: usize) -> Self {
        let first = start + self.boxes[start..].iter().take_while(|bbox| bbox.is_none()).count();
        let boxes = self.boxes.split_off(first);
        Self { name: self.name.clone(), read: self.read.clone(), first: self.first + first, boxes, ..*self }
    }

    pub(super) fn has_enough_boxes(&self) -> bool {
        self.boxes.iter().flatten().count() >= MIN_BOXES
    }
}

pub(super) fn open_all(folder: &Path, reader: Reader) -> Result<Vec<LabelledVideo>, DataError> {
    let open = |(name, truth): (String, PathBuf)| LabelledVideo::open(name, &truth, reader);
    let own = named_truths(folder)?;
    let sequences = if own.is_empty() { find_sequences(folder)? } else { own };
    // In order, so that the error is always that of the first bad video.
    let opened: Vec<_> = sequences.into_par_iter().map(open).collect();
    Ok(with_enough_boxes(opened.into_iter().collect::<Result<_, _>>()?, folder))
}

fn is_usable(bbox: &BBox) -> bool {
    let [_, _, width, height] = bbox.values();
    width.min(height) >= 1.0
}

pub(super) fn with_enough_boxes(videos: Vec<LabelledVideo>, folder: &Path) -> Vec<LabelledVideo> {
    let (videos, skipped): (Vec<_>, Vec<_>) = videos.into_iter().partition(LabelledVideo::has_enough_boxes);
    if let [first, ..] = &skipped[..] {
        let (folder, count) = (folder.display(), skipped.len());
        tracing::warn!("{folder}: skipped {count} videos without two usable boxes, such as {}", first.name);
    }
    videos
}
