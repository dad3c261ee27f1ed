//! The labelled videos of a training, by split. No video is in two, unless there is only one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::labelled::{LabelledVideo, MIN_BOXES, open_all, with_enough_boxes};
use super::source::ClipSource;
use crate::data::dataset::Split;
use crate::data::listing::subfolders;
use crate::data::record::DataRecord;
use crate::error::DataError;

/// A split without a folder takes one in so many of the videos, or of the frames of an only one.
const HELD_OUT_ONE_IN: usize = 5;

/// The videos of a folder, by [`Split`]. No split is empty.
pub struct VideoSet {
    splits: [Vec<LabelledVideo>; 3],
    validates_on_ends: bool,
    /// The held-out videos that were left out, since they are also training videos.
    repeats: usize,
}

impl VideoSet {
    /// `folder` is one sequence, a folder of them, or holds such folders named `train`, `val` and `test`.
    ///
    /// Without `val`, whole training videos are held out. A `record` that knows them gives each the split that it had.
    pub fn open(folder: &Path, record: &mut DataRecord) -> Result<Self, DataError> {
        let folders = subfolders(folder)?;
        let train_folder = Split::Train.folder_among(&folders)?;
        let held_out = |split: Split| match train_folder.and(split.folder_among(&folders)?) {
            Some(folder) => open_all(folder, record.reader()),
            None => Ok(Vec::new()),
        };
        let train = open_all(train_folder.map_or(folder, PathBuf::as_path), record.reader())?;
        Self::new([train, held_out(Split::Validation)?, held_out(Split::Test)?], folder, record)
    }

    /// The clips of a program's own `source`.
    pub fn from_source(source: &Arc<dyn ClipSource>, record: &mut DataRecord) -> Result<Self, DataError> {
        let name = Path::new("the program's clips");
        let videos = |split: Split| {
            let video = |(clip, boxes)| LabelledVideo::of_source(source.clone(), split, clip, boxes);
            with_enough_boxes(source.boxes(split).into_iter().enumerate().map(video).collect(), name)
        };
        Self::new(Split::ALL.map(videos), name, record)
    }

    fn new(
        splits: [Vec<LabelledVideo>; 3],
        folder: &Path,
        record: &mut DataRecord,
    ) -> Result<Self, DataError> {
        let mut set = Self { splits, validates_on_ends: false, repeats: 0 };
        if record.format() > 2 {
            set.keep_videos_whole(record);
        }
        let [train, validation, _] = &mut set.splits;
        set.validates_on_ends = validation.is_empty();
        if set.validates_on_ends {
            let end = |video: &mut LabelledVideo| {
                let frames = video.boxes().len();
                video.split_off(frames - frames / HELD_OUT_ONE_IN)
            };
            *validation = train.iter_mut().map(end).filter(LabelledVideo::has_enough_boxes).collect();
            train.retain(LabelledVideo::has_enough_boxes);
        }
        if train.is_empty() || validation.is_empty() {
            let frames = MIN_BOXES * HELD_OUT_ONE_IN;
            return Err(DataError::new(
                folder,
                format!("training needs a video with boxes in {frames} frames"),
            ));
        }
        Ok(set)
    }

    /// Leaves out held-out copies of training videos. If no video then validates, it holds some out, with all their objects.
    fn keep_videos_whole(&mut self, record: &mut DataRecord) {
        let [train, held_out @ ..] = &mut self.splits;
        for videos in held_out {
            let repeats = videos.extract_if(.., |video| train.iter().any(|other| other.has_frames_of(video)));
            self.repeats += repeats.count();
        }
        let [train, validation, test] = &mut self.splits;
        let first_copy =
            |video| train.iter().find(|other| other.has_frames_of(video)).unwrap_or(video).identity();
        let identities = Vec::from_iter(train.iter().map(first_copy));
        let mut splits = BTreeMap::from_iter(identities.iter().map(|&identity| (identity, Split::Train)));
        let mut order = splits.values_mut();
        for (split, is_wanted) in
            [(Split::Test, test.is_empty() && order.len() > 2), (Split::Validation, true)]
        {
            let count = order.len().div_ceil(HELD_OUT_ONE_IN).min(order.len().saturating_sub(1));
            order
                .by_ref()
                .take(if is_wanted && validation.is_empty() { count } else { 0 })
                .for_each(|own| *own = split);
        }
        splits.extend(record.videos.splits());
        for (video, identity) in std::mem::take(train).into_iter().zip(identities) {
            record.videos.0[splits[&identity] as usize].insert(identity);
            self.splits[splits[&identity] as usize].push(video);
        }
    }

    /// The videos of one split.
    pub fn videos(&self, split: Split) -> &[LabelledVideo] {
        let is_shared = split == Split::Test && !self.has_own_test();
        &self.splits[if is_shared { Split::Validation } else { split } as usize]
    }

    fn has_own_test(&self) -> bool {
        !self.splits[Split::Test as usize].is_empty()
    }

    /// What a reader of a score on the test videos should know.
    pub fn caveats(&self) -> Vec<String> {
        let repeats = (self.repeats > 0)
            .then(|| format!("{} held-out videos are also training videos, and are left out.", self.repeats));
        let shared = match self.validates_on_ends {
            true => "No video is held out, so this score is on the ends of the training videos.",
            false => "No video is left for a test, so this score is on the validation videos.",
        };
        repeats.into_iter().chain((!self.has_own_test()).then(|| shared.to_owned())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Ten files for frames, which hold their own paths.
    fn write_sequence(folder: &Path, frames: &str, files: &[(&str, &str)]) {
        std::fs::create_dir_all(folder.join(frames)).unwrap();
        for file in (1..=10).map(|t| folder.join(frames).join(format!("{t}.jpg"))) {
            std::fs::write(&file, file.to_str().unwrap()).unwrap();
        }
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

        let set = VideoSet::open(dir.path(), &mut DataRecord::of_format(2)).unwrap();
        let train = set.videos(Split::Train);
        assert_eq!(
            Vec::from_iter(train.iter().map(present)),
            ["xxxxxxxx", "xxxxxxxx", "x..xxxxx", "xxxx.xxx"]
        );
        assert!(train.iter().all(|video| video.boxes()[0].unwrap().values() == [2.0, 3.0, 5.0, 6.0]));
        // The files are no pictures, so reading one gives its name.
        let first_file = |video: &LabelledVideo| video.frame(0).err().unwrap().to_string();
        assert!(first_file(&train[0]).contains("2.jpg"));
        assert!(first_file(&set.videos(Split::Test)[1]).contains("9.jpg") && set.caveats().len() == 1);
    }

    #[test]
    fn named_folders_are_splits_and_a_test_without_truth_is_left_out() {
        let dir = tempfile::tempdir().unwrap();
        for (name, rows) in [("Train/a", 10), ("val/b", 10), ("test/c", 1)] {
            write_sequence(&dir.path().join(name), "", &[("groundtruth.txt", &"3,4,5,6\n".repeat(rows))]);
        }
        let set = VideoSet::open(dir.path(), &mut DataRecord::default()).unwrap();
        let first = |split| (set.videos(split)[0].name(), set.videos(split)[0].boxes().len());
        assert_eq!(Split::ALL.map(first), [("a", 10), ("b", 10), ("b", 10)]);
        assert!(
            VideoSet::open(&dir.path().join("test"), &mut DataRecord::default())
                .err()
                .unwrap()
                .to_string()
                .contains("10 frames")
        );
    }

    #[test]
    fn whole_videos_are_held_out_with_all_their_objects_and_keep_their_splits() {
        let dir = tempfile::tempdir().unwrap();
        let rows = "3,4,5,6\n".repeat(10);
        let add = |name: usize| {
            let objects = [("groundtruth.1.txt", &*rows), ("groundtruth.2.txt", &*rows)];
            write_sequence(&dir.path().join(format!("train/{name}")), "", &objects);
        };
        let mut record = DataRecord::default();
        let mut names = || {
            let set = VideoSet::open(dir.path(), &mut record).unwrap();
            assert!(
                Split::ALL.iter().flat_map(|&split| set.videos(split)).all(|video| video.boxes().len() == 10)
            );
            Split::ALL
                .map(|split| Vec::from_iter(set.videos(split).iter().map(|video| video.name().to_owned())))
        };
        (0..10).for_each(add);
        let before = names();
        assert_eq!(before.each_ref().map(Vec::len), [12, 4, 4]);
        (10..30).for_each(add);
        assert!(before.iter().zip(names()).all(|(before, now)| before.iter().all(|name| now.contains(name))));
    }

    #[test]
    fn a_test_video_that_is_also_trained_on_is_left_out() {
        let dir = tempfile::tempdir().unwrap();
        for name in ["train/a", "val/b", "test/c", "test/copy"] {
            write_sequence(&dir.path().join(name), "", &[("groundtruth.txt", &"3,4,5,6\n".repeat(10))]);
        }
        for frame in (1..=10).map(|t| format!("{t}.jpg")) {
            std::fs::copy(dir.path().join("train/a").join(&frame), dir.path().join("test/copy").join(frame))
                .unwrap();
        }
        let set = VideoSet::open(dir.path(), &mut DataRecord::default()).unwrap();
        assert_eq!(Vec::from_iter(set.videos(Split::Test).iter().map(LabelledVideo::name)), ["c"]);
        assert!(set.caveats()[0].starts_with("1 held-out"));
    }
}
