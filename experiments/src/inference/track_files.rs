//! Writes what a tracker finds: rows of boxes, a CSV file, and a video with the boxes drawn on it.

use anyhow::Result;
use foveate_env::data::box_files::TRACK_COLUMNS;
use foveate_env::data::video::{Frame, Video, VideoWriter};

use super::online::TrackResult;
use super::overlay::Overlay;
use super::row_file::RowFile;
use super::track_options::TrackOptions;
use super::tracker::to_one_based;
use crate::files::with_folder;
use crate::report::{Table, spreadsheet_text};

/// Each frame's rows are written at once, so those before a failure stay.
pub(crate) struct TrackFiles {
    boxes: Option<RowFile>,
    csv: Option<RowFile>,
    video: Option<VideoWriter>,
    overlay: Overlay,
    has_rows: bool,
    /// Whether objects come and go, so that even a single one needs its frames and its id.
    is_by_detection: bool,
}

impl TrackFiles {
    /// What the files hold stays until the first frame's rows come.
    pub(crate) fn create(options: &TrackOptions, video: &Video, size: [usize; 2]) -> Result<Self> {
        let writer = |file| anyhow::Ok(video.writer(with_folder(file)?, size)?);
        Ok(Self {
            video: options.annotated.as_deref().map(writer).transpose()?,
            boxes: options.out.as_deref().map(RowFile::open).transpose()?,
            csv: options.csv.as_deref().map(RowFile::open).transpose()?,
            overlay: Overlay::default(),
            has_rows: false,
            is_by_detection: options.is_by_detection(),
        })
    }

    /// The rows of the frame with this `number`, counted from 1. Each result has its label.
    pub(crate) fn write_rows(
        &mut self,
        number: usize,
        time: Option<f64>,
        results: &[(TrackResult, &str)],
    ) -> Result<()> {
        let is_first = !std::mem::replace(&mut self.has_rows, true);
        let xywh = |TrackResult { bbox, score, .. }: &TrackResult| {
            let is_given = is_first && !self.is_by_detection && (*score == 1.0 || score.is_nan());
            let values = if is_given { bbox.moved([1.0; 2]).values() } else { to_one_based(*bbox) };
            // Sums of VOT's corners would otherwise print with fifteen digits.
            values.map(|value| (value as f32).to_string()).join(",")
        };
        if let ([(result, _)], false) = (results, self.is_by_detection) {
            append(&mut self.boxes, [xywh(result)].into_iter())?;
        } else {
            // In MOTChallenge a box claims that its object is there, and −1 stands for a number that is not known.
            let row = |(result, _): &(TrackResult, &str)| {
                let score = if result.score.is_nan() { -1.0 } else { result.score };
                format!("{number},{},{},{score:.3},-1,-1,-1", result.id, xywh(result))
            };
            append(&mut self.boxes, results.iter().filter(|(result, _)| !result.lost).map(row))?;
        }
        let cell = |value: Option<f64>| value.map(|value| format!("{value:.3}")).unwrap_or_default();
        let time = cell(time);
        let row = |(result, label): &(TrackResult, &str)| {
            let TrackResult { id, angle, score, lost, status, .. } = *result;
            // Only a score tells whether an object is lost.
            let state = if score.is_nan() && !lost {
                ",".to_owned()
            } else {
                format!("{},{}", u8::from(lost), status.name())
            };
            let score = cell((!score.is_nan()).then_some(score.into()));
            let (xywh, degrees, label) = (xywh(result), angle.to_degrees(), label_cell(label));
            format!("{number},{time},{id},{xywh},{degrees:.1},{score},{state},{label}")
        };
        let header = is_first.then(|| TRACK_COLUMNS.join(","));
        append(&mut self.csv, header.into_iter().chain(results.iter().map(row)))
    }

    pub(super) fn draw(
        &mut self,
        number: usize,
        time: Option<f64>,
        mut frame: Frame,
        results: &[(TrackResult, &str)],
    ) -> Result<()> {
        let Some(video) = &mut self.video else { return Ok(()) };
        self.overlay.draw(&mut frame, number, results);
        Ok(video.write_at(&frame, time)?)
    }

    pub(super) fn finish(&mut self) -> Result<()> {
        Ok(self.video.as_mut().map_or(Ok(()), VideoWriter::finish)?)
    }
}

fn label_cell(label: &str) -> String {
    if label.is_empty() {
        return String::new();
    }
    let row = Table::new([spreadsheet_text(label)]).to_csv().expect("it writes to memory");
    String::from_utf8_lossy(&row).trim_end_matches('\n').to_owned()
}

fn append(file: &mut Option<RowFile>, rows: impl Iterator<Item = String>) -> Result<()> {
    let Some(file) = file else { return Ok(()) };
    file.append(String::from_iter(rows.map(|row| row + "\n")).as_bytes())
}
