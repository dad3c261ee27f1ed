//! Chooses the frames of a data set, and their boxes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use foveate_env::data::Split;
use foveate_env::data::box_files::LabelledRow;
use foveate_env::data::box_set::splits_in_time;
use foveate_env::data::video::Video;
use foveate_env::geometry::BBox;

use crate::error::{bad_input, require};
use crate::outputs::resolve;

/// The class of an object without a label.
const UNNAMED: &str = "object";
/// The names of the splits in files, in the order of [`Split`].
pub(super) const SPLITS: [&str; 3] = ["train", "val", "test"];

pub(super) struct Selection {
    /// The video's, in the letters that every tool and every URL take.
    pub(super) name: String,
    pub(super) size: [usize; 2],
    pub(super) rate: f64,
    pub(super) classes: Vec<String>,
    /// In the order of their frames.
    pub(super) examples: Vec<Example>,
    /// The frames that were left out for a doubt.
    pub(super) doubtful: usize,
}

pub(super) struct Example {
    /// The number of its frame.
    pub(super) number: usize,
    /// The name of its files, without an extension.
    pub(super) stem: String,
    pub(super) split: &'static str,
    pub(super) objects: Vec<Object>,
}

pub(super) struct Object {
    pub(super) id: u32,
    /// An index of the classes.
    pub(super) class: usize,
    /// Within the frame, with pixels counted from 0.
    pub(super) bbox: BBox,
}

impl Example {
    pub(super) fn image(&self) -> String {
        format!("images/{}/{}.jpg", self.split, self.stem)
    }
}

impl Selection {
    /// Takes one in `every` frames of `video` that the file of `tracks` has rows for.
    pub(super) fn new(video: &mut Video, tracks: &Path, every: usize) -> Result<Self> {
        let (timeline, first) = (video.timeline()?, video.read_at(0)?);
        let mut frames = by_frame(tracks, timeline.length())?;
        let start = frames.keys().next().copied().unwrap_or(1);
        frames.retain(|number, _| (number - start).is_multiple_of(every));
        let listed = frames.len();
        frames.retain(|_, rows| is_reliable(rows));
        let doubtful = listed - frames.len();

        let visible = |row: &LabelledRow| {
            let inside = row.bbox().filter(|_| !row.is_lost)?.within(first.bounds())?;
            inside.values()[2..].iter().all(|&side| side >= 1.0).then_some(inside)
        };
        let class_of =
            |row: &LabelledRow| if row.label.is_empty() { UNNAMED.to_owned() } else { row.label.clone() };
        let shown = frames.values().flatten().filter(|row| visible(row).is_some());
        let classes = Vec::from_iter(BTreeSet::from_iter(shown.map(class_of)));
        require!(!classes.is_empty(), "{} has no box in a frame that is not doubtful", tracks.display());

        // Detections have no id, and so each is an object of its own.
        let mut new_ids = frames.values().flatten().filter_map(|row| row.id).max().unwrap_or(0)..;
        let mut object = |row: &LabelledRow| {
            let (bbox, class) = (visible(row)?, classes.binary_search(&class_of(row)).ok()?);
            Some(Object { id: row.id.or_else(|| new_ids.next().map(|id| id + 1))?, class, bbox })
        };
        let objects =
            Vec::from_iter(frames.values().map(|rows| Vec::from_iter(rows.iter().filter_map(&mut object))));
        let splits = splits_in_time(&Vec::from_iter(objects.iter().map(|objects| !objects.is_empty())));
        let name = plain_name(video.path());
        let example = |((&number, objects), split): ((&usize, _), Split)| Example {
            number,
            stem: format!("{name}_{number:06}"),
            split: SPLITS[split as usize],
            objects,
        };
        let examples = frames.keys().zip(objects).zip(splits).map(example).collect();
        Ok(Self { name, size: first.size(), rate: timeline.rate(), classes, examples, doubtful })
    }

    /// The splits that have images, each with those.
    pub(super) fn splits(&self) -> impl Iterator<Item = (&'static str, &[Example])> {
        self.examples.chunk_by(|a, b| a.split == b.split).map(|examples| (examples[0].split, examples))
    }
}

fn by_frame(tracks: &Path, length: usize) -> Result<BTreeMap<usize, Vec<LabelledRow>>> {
    let mut frames = BTreeMap::<usize, Vec<LabelledRow>>::new();
    for row in LabelledRow::read_all(tracks, None)? {
        let LabelledRow { line, frame, status, label, .. } = &row;
        let rows = frames.entry(*frame).or_default();
        let cause = match row.id {
            _ if *frame > length => format!("there is no frame {frame}, since the video has {length}"),
            Some(id) if rows.iter().any(|other| other.id == row.id) => {
                format!("frame {frame} has the id {id} twice")
            }
            _ if !["", "held", "doubtful", "hidden", "left"].contains(&status.as_str()) => {
                format!("the status {status:?} is none of held, doubtful, hidden and left")
            }
            _ if label.contains(char::is_control) => format!("the label {label:?} must be one line of text"),
            _ => {
                rows.push(row);
                continue;
            }
        };
        return Err(bad_input!("{}: line {line}: {cause}", tracks.display()));
    }
    Ok(frames)
}

/// A hidden object may be one that the tracker has missed, so a frame with nothing else is no example of an empty one.
fn is_reliable(rows: &[LabelledRow]) -> bool {
    let has = |status: &str| rows.iter().any(|row| row.status == status);
    let may_be_missed = has("hidden") && rows.iter().all(|row| row.is_lost);
    !has("doubtful") && !may_be_missed
}

fn plain_name(video: &Path) -> String {
    let stem = resolve(video).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    stem.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-', "_")
}
