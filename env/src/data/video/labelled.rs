//! Image sequences with the box of an object, as OTB, VOT, GOT-10k and LaSOT keep them. Frames stay on disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::frame::Frame;
use super::sequence::{find_sequences, frame_files, named_truths, range_of_images};
use super::source::ClipSource;
use crate::data::box_files::{BoxFile, absence};
use crate::data::dataset::Split;
use crate::data::listing::subfolders;
use crate::data::picture::Picture;
use crate::error::DataError;
use crate::geometry::BBox;

/// Without a folder for validation, this part of each video's frames is held out: its last.
const HELD_OUT_ONE_IN: usize = 5;
/// One frame shows the object, and another is searched for it.
const MIN_BOXES: usize = 2;

/// One object in an image sequence. It begins with a frame that has a box.
#[derive(Clone)]
pub struct LabelledVideo {
    name: String,
    read: Arc<dyn Fn(usize) -> Result<Frame, DataError> + Send + Sync>,
    /// The index that `read` has for its first frame.
    first: usize,
    boxes: Vec<Option<BBox>>,
}

impl LabelledVideo {
    fn open(name: String, truth: &Path) -> Result<Self, DataError> {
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
        let read = move |index: usize| Ok(Frame::from_image(Picture::open_in(&files[index], range)?.0));
        Ok(Self { name, read: Arc::new(read), first: 0, boxes }.split_off(0))
    }

    /// That of its folder.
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

    /// Takes the frames from the first box at or after `start` on.
    fn split_off(&mut self, start: usize) -> Self {
        let first = start + self.boxes[start..].iter().take_while(|bbox| bbox.is_none()).count();
        let boxes = self.boxes.split_off(first);
        Self { name: self.name.clone(), read: self.read.clone(), first: self.first + first, boxes }
    }

    fn has_enough_boxes(&self) -> bool {
        self.boxes.iter().flatten().count() >= MIN_BOXES
    }
}

/// The videos of a folder, by [`Split`]. No split is empty.
pub struct VideoSet {
    splits: [Vec<LabelledVideo>; 3],
    has_own_validation: bool,
}

impl VideoSet {
    /// `folder` is one sequence, a folder of them, or holds such folders named `train`, `val` and `test`.
    ///
    /// Without `val`, the last fifth of each training video validates. Without `test`, those videos test too.
    pub fn open(folder: &Path) -> Result<Self, DataError> {
        let folders = subfolders(folder)?;
        let train_folder = Split::Train.folder_among(&folders)?;
        let held_out = |split: Split| match train_folder.and(split.folder_among(&folders)?) {
            Some(folder) => open_all(folder),
            None => Ok(Vec::new()),
        };
        let train = open_all(train_folder.map_or(folder, PathBuf::as_path))?;
        Self::new([train, held_out(Split::Validation)?, held_out(Split::Test)?], folder)
    }

    /// The clips of a program's own `source`.
    pub fn from_source(source: &Arc<dyn ClipSource>) -> Result<Self, DataError> {
        let name = Path::new("the program's clips");
        let videos = |split: Split| {
            let video = |(clip, boxes): (usize, Vec<Option<BBox>>)| {
                let source = source.clone();
                let read = Arc::new(move |index| source.frame(split, clip, index));
                let boxes = boxes.into_iter().map(|bbox| bbox.filter(is_usable)).collect();
                LabelledVideo { name: format!("{split:?} clip {clip}"), read, first: 0, boxes }.split_off(0)
            };
            with_enough_boxes(source.boxes(split).into_iter().enumerate().map(video).collect(), name)
        };
        Self::new(Split::ALL.map(videos), name)
    }

    fn new(
        [mut train, mut validation, test]: [Vec<LabelledVideo>; 3],
        folder: &Path,
    ) -> Result<Self, DataError> {
        let has_own_validation = !validation.is_empty();
        if !has_own_validation {
            let end = |video: &mut LabelledVideo| {
                let frames = video.boxes.len();
                video.split_off(frames - frames / HELD_OUT_ONE_IN)
            };
            validation = train.iter_mut().map(end).filter(LabelledVideo::has_enough_boxes).collect();
            train.retain(LabelledVideo::has_enough_boxes);
        }
        if train.is_empty() || validation.is_empty() {
            let frames = MIN_BOXES * HELD_OUT_ONE_IN;
            return Err(DataError::new(
                folder,
                format!("training needs a video with boxes in {frames} frames"),
            ));
        }
        Ok(Self { splits: [train, validation, test], has_own_validation })
    }

    /// Those of one split.
    pub fn videos(&self, split: Split) -> &[LabelledVideo] {
        let is_shared = split == Split::Test && !self.has_own_test();
        &self.splits[if is_shared { Split::Validation } else { split } as usize]
    }

    fn has_own_test(&self) -> bool {
        !self.splits[Split::Test as usize].is_empty()
    }

    /// Why a score on the test videos may flatter, if it may.
    pub fn caveat(&self) -> Option<&'static str> {
        match (self.has_own_test(), self.has_own_validation) {
            (true, _) => None,
            (false, true) => Some("there is no `test` folder, so this score is on the validation videos"),
            (false, false) => {
                Some("there is no `val` folder, so this score is on the ends of the training videos")
            }
        }
    }
}

fn open_all(folder: &Path) -> Result<Vec<LabelledVideo>, DataError> {
    let open = |(name, truth): (String, PathBuf)| LabelledVideo::open(name, &truth);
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

fn with_enough_boxes(videos: Vec<LabelledVideo>, folder: &Path) -> Vec<LabelledVideo> {
    let (videos, skipped): (Vec<_>, Vec<_>) = videos.into_iter().partition(LabelledVideo::has_enough_boxes);
    if let [first, ..] = &skipped[..] {
        let (folder, count) = (folder.display(), skipped.len());
        tracing::warn!("{folder}: skipped {count} videos without two usable boxes, such as {}", first.name);
    }
    videos
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Ten empty files for frames, which opening does not decode.
    fn write_sequence(folder: &Path, frames: &str, files: &[(&str, &str)]) {
        std::fs::create_dir_all(folder.join(frames)).unwrap();
        (1..=10).for_each(|t| std::fs::write(folder.join(frames).join(format!("{t}.jpg")), "").unwrap());
        files.iter().for_each(|(name, text)| std::fs::write(folder.join(name), text).unwrap());
    }

    fn present(video: &LabelledVideo) -> String {
        video.boxes().iter().map(|bbox| if bbox.is_some() { 'x' } else { '.' }).collect()
    }

    #[test]
    fn each_benchmarks_layout_gives_its_boxes_and_absences() {
        let dir = tempfile::tempdir().unwrap();
        let rows = "3,4,5,6\n".repeat(10);
        let otb = format!("\u{feff}NaN\tNaN\tNaN\tNaN\r\n{}", "3\t4\t5\t6\r\n".repeat(9));
        write_sequence(&dir.path().join("a-otb"), "img", &[("groundtruth_rect.txt", &otb)]);
        write_sequence(
            &dir.path().join("b-vot"),
            "color",
            &[("groundtruth.txt", &"3,4,8,4,8,10,3,10\n".repeat(10))],
        );
        let absent = ("absence.label", "0\n1\n1\n0\n0\n0\n0\n0\n0\n0\n");
        write_sequence(&dir.path().join("c-got"), "", &[("groundtruth.txt", &rows), absent]);
        let hidden = ("full_occlusion.txt", "0,0,0,0,1,0,0,0,0,0");
        write_sequence(&dir.path().join("d/lasot-1"), "img", &[("groundtruth.txt", &rows), hidden]);
        write_sequence(&dir.path().join("e-short"), "img", &[("groundtruth.txt", &rows[8..])]);

        let set = VideoSet::open(dir.path()).unwrap();
        let train = set.videos(Split::Train);
        assert_eq!(
            Vec::from_iter(train.iter().map(present)),
            ["xxxxxxxx", "xxxxxxxx", "x..xxxxx", "xxxx.xxx"]
        );
        assert!(train.iter().all(|video| video.boxes()[0].unwrap().values() == [2.0, 3.0, 5.0, 6.0]));
        // The files are empty, so reading one gives its name.
        let first_file = |video: &LabelledVideo| video.frame(0).err().unwrap().to_string();
        assert!(first_file(&train[0]).contains("2.jpg"));
        assert!(first_file(&set.videos(Split::Test)[1]).contains("9.jpg") && set.caveat().is_some());
    }

    #[test]
    fn named_folders_are_splits_and_a_test_without_truth_is_left_out() {
        let dir = tempfile::tempdir().unwrap();
        for (name, rows) in [("Train/a", 10), ("val/b", 10), ("test/c", 1)] {
            write_sequence(&dir.path().join(name), "", &[("groundtruth.txt", &"3,4,5,6\n".repeat(rows))]);
        }
        let set = VideoSet::open(dir.path()).unwrap();
        let first = |split| (set.videos(split)[0].name(), set.videos(split)[0].boxes().len());
        assert_eq!(Split::ALL.map(first), [("a", 10), ("b", 10), ("b", 10)]);
        assert!(VideoSet::open(&dir.path().join("test")).err().unwrap().to_string().contains("10 frames"));
    }
}
