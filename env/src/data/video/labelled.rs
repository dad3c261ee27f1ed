//! Image sequences with the box of an object, as OTB, VOT, GOT-10k and LaSOT keep them. Frames stay on disk.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::frame::Frame;
use super::sequence::{find_sequences, frame_files, named_truths, range_of_images};
use crate::data::box_files::{BoxFile, absence};
use crate::data::dataset::Split;
use crate::data::listing::subfolders;
use crate::data::picture::{Picture, PixelRange};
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
    files: Vec<PathBuf>,
    boxes: Vec<Option<BBox>>,
    range: Option<PixelRange>,
}

impl LabelledVideo {
    fn open(name: String, truth: &Path) -> Result<Self, DataError> {
        let files = frame_files(&truth.with_file_name("."))?;
        let regions = BoxFile::open(truth)?.regions()?;
        let absent = absence::read(&absence::all_files(truth), truth, regions.len())?;
        let present = |(region, absent): (_, bool)| Some(region).filter(|_| !absent);
        let from_zero = |bbox: BBox| {
            let [x, y, width, height] = bbox.values();
            BBox::new([x - 1.0, y - 1.0, width, height]).filter(|_| width.min(height) >= 1.0)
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
        Ok(Self { name, files, boxes, range }.split_off(0))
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
        Ok(Frame::from_image(Picture::open_in(&self.files[index], self.range)?.0))
    }

    /// Takes the frames from the first box at or after `start` on.
    fn split_off(&mut self, start: usize) -> Self {
        let first = start + self.boxes[start..].iter().take_while(|bbox| bbox.is_none()).count();
        let files = self.files.split_off(first);
        Self { name: self.name.clone(), files, boxes: self.boxes.split_off(first), range: self.range }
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
        let mut train = open_all(train_folder.map_or(folder, PathBuf::as_path))?;
        let mut validation = held_out(Split::Validation)?;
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
        let test = held_out(Split::Test)?;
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
    let videos = opened.into_iter().collect::<Result<Vec<_>, _>>()?;
    let (videos, skipped): (Vec<_>, Vec<_>) = videos.into_iter().partition(LabelledVideo::has_enough_boxes);
    if let [first, ..] = &skipped[..] {
        let (folder, count) = (folder.display(), skipped.len());
        tracing::warn!("{folder}: skipped {count} videos without two usable boxes, such as {}", first.name);
    }
    Ok(videos)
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
        assert!(train[0].files[0].ends_with("2.jpg"));
        assert!(set.videos(Split::Test)[1].files[0].ends_with("9.jpg") && set.caveat().is_some());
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
