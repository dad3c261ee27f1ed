//! Writes what a tracker finds: rows of boxes, a CSV file, and a video with the boxes drawn on it.

use anyhow::Result;
use foveate_env::data::box_files::TRACK_COLUMNS;
use foveate_env::data::video::{Frame, Video, VideoWriter};

use super::online::TrackResult;
use super::row_file::RowFile;
use super::track_options::TrackOptions;
use super::tracker::to_one_based;
use crate::files::with_folder;

/// The objects take these in turn.
const COLOURS: [[u8; 3]; 6] =
    [[40, 255, 80], [80, 200, 255], [255, 220, 0], [255, 120, 255], [255, 255, 255], [255, 160, 60]];
const LOST_COLOUR: [u8; 3] = [255, 50, 50];
const TEXT_COLOUR: [u8; 3] = [255; 3];

/// Each frame's rows are written at once, so those before a failure stay.
pub(super) struct TrackFiles {
    boxes: Option<RowFile>,
    csv: Option<RowFile>,
    video: Option<VideoWriter>,
    first_number: usize,
}

impl TrackFiles {
    pub(super) fn create(options: &TrackOptions, video: &Video, size: [usize; 2]) -> Result<Self> {
        let writer = |file| anyhow::Ok(video.writer(with_folder(file)?, size)?);
        let video = options.annotated.as_deref().map(writer).transpose()?;
        let boxes = options.out.as_deref().map(RowFile::open).transpose()?;
        let mut csv = options.csv.as_deref().map(RowFile::open).transpose()?;
        append(&mut csv, [TRACK_COLUMNS.join(",")].into_iter())?;
        Ok(Self { boxes, csv, video, first_number: options.skip + 1 })
    }

    /// The rows of the frame with this `number`, counted from 1.
    pub(super) fn write_rows(
        &mut self,
        number: usize,
        time: Option<f64>,
        results: &[TrackResult],
    ) -> Result<()> {
        let is_given = number == self.first_number;
        let xywh = |TrackResult { bbox, .. }: &TrackResult| {
            let [x, y, width, height] = bbox.values();
            let values = if is_given { [x + 1.0, y + 1.0, width, height] } else { to_one_based(*bbox) };
            // Sums of VOT's corners would otherwise print with fifteen digits.
            values.map(|value| (value as f32).to_string()).join(",")
        };
        if let [result] = results {
            append(&mut self.boxes, [xywh(result)].into_iter())?;
        } else {
            // In MOTChallenge a box claims that its object is there, and −1 stands for a number that is not known.
            let row = |result: &TrackResult| {
                let score = if result.score.is_nan() { -1.0 } else { result.score };
                format!("{number},{},{},{score:.3},-1,-1,-1", result.id, xywh(result))
            };
            append(&mut self.boxes, results.iter().filter(|result| !result.lost).map(row))?;
        }
        let cell = |value: Option<f64>| value.map(|value| format!("{value:.3}")).unwrap_or_default();
        let time = cell(time);
        let row = |result: &TrackResult| {
            let TrackResult { id, angle, score, lost, status, .. } = *result;
            // Only a score tells whether an object is lost.
            let state = if score.is_nan() && !lost {
                ",".to_owned()
            } else {
                format!("{},{}", u8::from(lost), status.name())
            };
            let score = cell((!score.is_nan()).then_some(score.into()));
            format!("{number},{time},{id},{},{:.1},{score},{state},", xywh(result), angle.to_degrees())
        };
        append(&mut self.csv, results.iter().map(row))
    }

    pub(super) fn draw(
        &mut self,
        number: usize,
        time: Option<f64>,
        mut frame: Frame,
        results: &[TrackResult],
    ) -> Result<()> {
        let Some(video) = &mut self.video else { return Ok(()) };
        for (result, colour) in results.iter().zip(COLOURS.into_iter().cycle()) {
            let (state, colour) = if result.lost { (" lost", LOST_COLOUR) } else { ("", colour) };
            frame.label(result.bbox, &format!("{}{state}", result.id), colour);
        }
        frame.write_text(&number.to_string(), [0.0; 2], TEXT_COLOUR);
        Ok(video.write_at(&frame, time)?)
    }

    pub(super) fn finish(&mut self) -> Result<()> {
        Ok(self.video.as_mut().map_or(Ok(()), VideoWriter::finish)?)
    }
}

fn append(file: &mut Option<RowFile>, rows: impl Iterator<Item = String>) -> Result<()> {
    let Some(file) = file else { return Ok(()) };
    file.append(String::from_iter(rows.map(|row| row + "\n")).as_bytes())
}
