//! The boxes, labels and absences that a user gives, and their file.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Context, Result};
use foveate_env::data::box_files::LabelledRow;
use foveate_env::geometry::BBox;
use serde::Serialize;

use crate::error::{bad_input, require};
use crate::inference::online::require_box_in_frame;
use crate::inference::tracker::to_one_based;
use crate::report::{Table, spreadsheet_text};

const HEADER: &str = "frame,id,label,x,y,w,h";
const MAX_LABEL: usize = 200;
const MAX_OBJECTS: usize = 1000;
/// Each object has a result in each frame, and those are held in memory.
const MAX_RESULTS: usize = 20_000_000;

/// By the objects' ids.
#[derive(Clone, Default, PartialEq, Serialize)]
pub(crate) struct Prompts(pub(crate) BTreeMap<u32, Object>);

#[derive(Clone, Default, PartialEq, Serialize)]
pub(crate) struct Object {
    pub(crate) label: String,
    /// By the frames' numbers: its box, or none where it is absent.
    pub(crate) keys: BTreeMap<usize, Option<BBox>>,
}

impl Prompts {
    /// Reads those of a video with so many frames, of this `size`.
    pub(crate) fn read(file: &Path, length: usize, size: [usize; 2]) -> Result<Self> {
        let mut prompts = Self::default();
        for row in LabelledRow::read_all(file, Some(HEADER))? {
            prompts
                .take(&row, length, size)
                .with_context(|| format!("{}: line {}", file.display(), row.line))?;
        }
        prompts.require_room(length).with_context(|| file.display().to_string())?;
        Ok(prompts)
    }

    fn take(&mut self, row: &LabelledRow, length: usize, size: [usize; 2]) -> Result<()> {
        let LabelledRow { frame, label, .. } = row;
        let id = row.id.ok_or_else(|| bad_input!("it needs an `id`, which is a whole number such as 1"))?;
        require!(row.xywh.is_none() || row.bbox().is_some(), "its box needs a width and a height above 0");
        let (key, object) = (row.bbox().filter(|_| !row.is_lost), self.0.entry(id).or_default());
        require!(
            object.keys.get(frame).is_none_or(|&earlier| earlier == key),
            "object {id} has another row for frame {frame}: keep one"
        );
        object.set_key(*frame, key, length, size)?;
        let own = &object.label;
        require!(
            own.is_empty() || own == label,
            "object {id} is {own:?} in an earlier row, and {label:?} here: give each object an id of its own"
        );
        object.set_label(label)
    }

    pub(crate) fn require_room(&self, length: usize) -> Result<()> {
        let (count, limit) = (self.0.len(), MAX_OBJECTS.min(MAX_RESULTS / length.max(1)));
        require!(count <= limit, "there are {count} objects, and the limit for {length} frames is {limit}");
        Ok(())
    }

    /// Those of some `frames` alone, of which there must be a box. They came from `file`.
    pub(super) fn within(mut self, frames: RangeInclusive<usize>, file: &Path) -> Result<Self> {
        self.0.values_mut().for_each(|object| object.keys.retain(|number, _| frames.contains(number)));
        self.0.retain(|_, object| object.keys.values().any(Option::is_some));
        let (first, last) = frames.into_inner();
        require!(!self.0.is_empty(), "{} has no box from frame {first} to {last}", file.display());
        Ok(self)
    }

    /// The text of their file.
    pub(crate) fn to_csv(&self) -> Result<Vec<u8>> {
        let mut table = Table::new(HEADER.split(','));
        for (id, Object { label, keys }) in &self.0 {
            for (frame, key) in keys {
                let xywh =
                    key.map(|bbox| to_one_based(bbox).map(|value| value.to_string())).unwrap_or_default();
                table.push(
                    [frame.to_string(), id.to_string(), spreadsheet_text(label)].into_iter().chain(xywh),
                );
            }
        }
        table.to_csv()
    }
}

impl Object {
    /// The video has so many frames, of this `size`.
    pub(crate) fn set_key(
        &mut self,
        frame: usize,
        key: Option<BBox>,
        length: usize,
        size: [usize; 2],
    ) -> Result<()> {
        require!((1..=length).contains(&frame), "there is no frame {frame}, since the video has {length}");
        key.map_or(Ok(()), |bbox| require_box_in_frame(bbox, size)).context("the box")?;
        self.keys.insert(frame, key);
        Ok(())
    }

    pub(crate) fn set_label(&mut self, label: &str) -> Result<()> {
        require!(
            label.chars().count() <= MAX_LABEL && !label.contains(char::is_control),
            "a label is one line of at most {MAX_LABEL} characters"
        );
        label.trim().clone_into(&mut self.label);
        Ok(())
    }
}
