//! The detections in files, as rows, as a CSV file and as a COCO data set.

use std::path::{Path, PathBuf};

use anyhow::Result;
use foveate_env::data::signature::SIGNATURE;
use serde::Serialize;
use serde_json::{Value, json};

use super::detection::Detection;
use crate::files;
use crate::inference::image_files::as_text;
use crate::inference::row_file::RowFile;
use crate::inference::tracker::to_one_based;
use crate::report::{Table, spreadsheet_text};

/// COCO's name for the class of a detector that knows none.
const UNNAMED: &str = "object";

/// An object in an image file, or in a frame of a video.
#[derive(Clone, Debug, Serialize)]
pub struct DetectionRow {
    /// The image or the video.
    #[serde(serialize_with = "as_text")]
    pub file: PathBuf,
    /// The frame of a video, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<usize>,
    /// Its x, y, w and h, with pixels counted from 1.
    #[serde(rename = "box")]
    pub rect: [f64; 4],
    /// From 0 to 1.
    pub score: f32,
    /// Its class, if the detector knows classes.
    pub label: Option<String>,
}

/// An image or a frame that has been searched.
pub(super) struct Searched {
    pub(super) file: PathBuf,
    pub(super) frame: Option<usize>,
    pub(super) size: [usize; 2],
    pub(super) detections: Vec<Detection>,
}

impl Searched {
    pub(super) fn rows(&self) -> impl Iterator<Item = DetectionRow> {
        self.detections.iter().cloned().map(|Detection { bbox, score, label }| DetectionRow {
            file: self.file.clone(),
            frame: self.frame,
            rect: to_one_based(bbox),
            score,
            label,
        })
    }
}

/// It takes rows as they come, so those before a failure stay.
pub(super) struct CsvFile<'a> {
    path: &'a Path,
    file: Option<RowFile>,
}

impl<'a> CsvFile<'a> {
    pub(super) fn new(path: &'a Path) -> Self {
        Self { path, file: None }
    }

    pub(super) fn append(&mut self, searched: &Searched) -> Result<()> {
        if self.file.is_none() {
            let header = Table::new(["file", "frame", "x", "y", "w", "h", "score", "label"]);
            self.file.insert(RowFile::open(self.path)?).append(&header.to_csv()?)?;
        }
        for DetectionRow { file, frame, rect, score, label } in searched.rows() {
            let [name, label] =
                [file.display().to_string(), label.unwrap_or_default()].map(|text| spreadsheet_text(&text));
            let [x, y, width, height] = rect.map(|value| value.to_string());
            let frame = frame.map(|number| number.to_string()).unwrap_or_default();
            let row =
                Table::new([name, frame, x, y, width, height, format!("{score:.6}"), label]).to_csv()?;
            self.file.iter_mut().try_for_each(|csv| csv.append(&row))?;
        }
        Ok(())
    }
}

/// Writes a data set whose annotations also have a `score`. Its pixels count from 0, and its ids from 1.
pub(super) fn write_coco<'a>(
    path: &Path,
    classes: &[String],
    all: impl Iterator<Item = &'a Searched>,
) -> Result<()> {
    let names = if classes.is_empty() { &[UNNAMED.to_owned()] } else { classes };
    let (mut images, mut annotations) = (Vec::new(), Vec::new());
    for (Searched { file, frame, size: [width, height], detections }, image_id) in all.zip(1..) {
        let mut image = json!({ "id": image_id, "file_name": file.display().to_string(), "width": width, "height": height });
        frame.iter().for_each(|&number| image["frame"] = number.into());
        images.push(image);
        for Detection { bbox, score, label } in detections {
            let class = names.iter().position(|name| Some(name) == label.as_ref()).unwrap_or(0);
            annotations.push(json!({
                "id": annotations.len() + 1, "image_id": image_id, "category_id": class + 1,
                "bbox": bbox.values(), "area": bbox.area(), "iscrowd": 0, "score": score,
            }));
        }
    }
    let categories: Value =
        names.iter().zip(1..).map(|(name, id)| json!({ "id": id, "name": name })).collect();
    let coco = json!({ "info": { "description": SIGNATURE }, "images": images, "annotations": annotations, "categories": categories });
    files::write(path, serde_json::to_vec(&coco)?)
}
