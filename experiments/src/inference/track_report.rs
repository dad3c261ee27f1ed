//! The report of a tracked video: the paths over the picture, the speeds, and the spans to check.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use foveate_env::data::video::{Frame, Video};
use foveate_env::geometry::BBox;

use super::online::{TrackId, TrackResult};
use super::overlay::{colour, draw_box, name};
use super::review::ReviewSpan;
use super::smoothing::{Sample, local_line};
use super::tracks::{Track, Tracks};
use crate::report::{Chart, Page, Series, Table};

/// A speed is the slope of a line that is fitted to the centres of so many frames on each side.
const SMOOTHING: usize = 5;
/// The spans whose frames are shown, and those that are listed.
const SHOWN_SPANS: usize = 12;
const LISTED_SPANS: usize = 200;
/// The longer side of the picture with the paths, and the side of a span's.
const PATHS_SIDE: f64 = 1024.0;
const SPAN_SIDE: usize = 320;
/// A span's picture is so many times as large as its box.
const SPAN_CONTEXT: f64 = 2.5;
const QUALITY: u8 = 88;

/// What a report tells of.
pub(super) struct Report<'a> {
    pub(super) tracks: &'a Tracks,
    pub(super) review: &'a [ReviewSpan],
    /// The number of the first frame, and the time of each from there on.
    pub(super) first: usize,
    pub(super) times: &'a [Option<f64>],
}

/// An object in one frame, smoothed.
struct Moment {
    /// In seconds, or in frames if the video has no clock.
    time: f64,
    speed: f64,
    /// How far it goes until the next frame.
    step: f64,
}

impl Report<'_> {
    pub(super) fn write(&self, first: &Frame, video: &mut Video, file: &Path) -> Result<()> {
        let title = video.path().file_name().unwrap_or(video.path().as_os_str()).display().to_string();
        let mut page = Page::new(&format!("Tracks in {title}"));
        page.heading("Paths")
            .text("Each path ends at its object's id. A gap is a stretch in which it was lost.");
        page.jpeg("The paths over the first frame", &self.paths(first).to_jpeg(QUALITY));
        self.add_speeds(&mut page)?;
        self.add_review(&mut page, video)?;
        page.write(file)
    }

    fn paths(&self, first: &Frame) -> Frame {
        let (mut picture, scale) = fitted(first, first.bounds(), PATHS_SIDE);
        let centre = |result: &TrackResult| result.bbox.scaled([scale; 2]).centre();
        for Track { results, .. } in self.tracks.0.values() {
            for pair in results.windows(2).filter(|pair| !pair[0].lost && !pair[1].lost) {
                picture.line(centre(&pair[0]), centre(&pair[1]), colour(pair[0].id));
            }
        }
        for Track { results, .. } in self.tracks.0.values() {
            if let Some(last) = results.iter().rfind(|result| !result.lost) {
                picture.write_text(&last.id.to_string(), centre(last).map(|at| at as f32), colour(last.id));
            }
        }
        picture
    }

    fn add_speeds(&self, page: &mut Page) -> Result<()> {
        let unit = if self.has_clock() { "second" } else { "frame" };
        let mut table = Table::new(["object", "frames in view", "path, pixels", "mean speed", "top speed"]);
        let mut series = Vec::new();
        for (&id, track) in &self.tracks.0 {
            let (name, stretches) = (name(TrackId(id), &track.label), self.stretches(track));
            let moments = Vec::from_iter(stretches.iter().flatten());
            let speeds = || moments.iter().map(|moment| moment.speed);
            table.push([
                name.clone(),
                track.results.iter().filter(|result| !result.lost).count().to_string(),
                format!("{:.0}", moments.iter().fold(0.0, |path, moment| path + moment.step)),
                format!("{:.1}", speeds().fold(0.0, |sum, speed| sum + speed) / moments.len().max(1) as f64),
                format!("{:.1}", speeds().fold(0.0, f64::max)),
            ]);
            let piece = |stretch: &Vec<Moment>| {
                Vec::from_iter(stretch.iter().map(|moment| (moment.time, moment.speed)))
            };
            series.push(Series::in_pieces(name, stretches.iter().map(piece)));
        }
        let mut title = "All tracks";
        if series.len() > Chart::MAX_SERIES {
            series.sort_by_key(|series| std::cmp::Reverse(series.points.len()));
            series.truncate(Chart::MAX_SERIES);
            title = "The longest tracks";
        }
        page.heading("Speeds").text(&format!(
            "Speeds are in pixels a {unit}, and smoothed over {} frames. They include the camera's own motion.",
            2 * SMOOTHING + 1
        ));
        page.chart(&Chart::new(title, [unit, &format!("pixels a {unit}")], series))?.table(&table);
        Ok(())
    }

    /// Those in which it is not lost.
    fn stretches(&self, track: &Track) -> Vec<Vec<Moment>> {
        let has_clock = self.has_clock();
        let time =
            |number: usize| self.times[number - self.first].filter(|_| has_clock).unwrap_or(number as f64);
        let numbered = Vec::from_iter(track.results.iter().zip(track.first..));
        let stretches = numbered.split(|(result, _)| result.lost).filter(|stretch| stretch.len() > 1);
        let of_stretch = |stretch: &[(&TrackResult, usize)]| {
            moments(&Vec::from_iter(
                stretch.iter().map(|&(result, number)| (time(number), result.bbox.centre())),
            ))
        };
        stretches.map(of_stretch).collect()
    }

    fn has_clock(&self) -> bool {
        self.times.iter().all(Option::is_some)
    }

    fn add_review(&self, page: &mut Page, video: &mut Video) -> Result<()> {
        page.heading("To check").text(&match self.review.len() {
            0 => "Nothing is in doubt.".to_owned(),
            count => format!("Spans in doubt: {count}. The most doubtful are first."),
        });
        // The video is read in one direction, which spares most jumps.
        let mut shown = Vec::from_iter(self.review.iter().take(SHOWN_SPANS).enumerate());
        shown.sort_by_key(|(_, span)| span.frame);
        let mut pictures = BTreeMap::new();
        for (rank, span) in shown {
            let track = &self.tracks.0[&span.id];
            if let Some(result) = track.at(span.frame) {
                pictures.insert(rank, close_up(&video.read_at(span.frame - 1)?, result, &track.label));
            }
        }
        let mut table = Table::new(["object", "frames", "look at frame", "reason"]);
        for (&ReviewSpan { id, first, last, frame, reason }, rank) in self.review.iter().zip(0..LISTED_SPANS)
        {
            let name = name(TrackId(id), &self.tracks.0[&id].label);
            table.push([name.clone(), format!("{first} to {last}"), frame.to_string(), reason.to_owned()]);
            if let Some(picture) = pictures.get(&rank) {
                page.figure(&format!("{name}, frame {frame}: {reason}"), &picture.to_jpeg(QUALITY));
            }
        }
        if !self.review.is_empty() {
            page.table(&table);
        }
        Ok(())
    }
}

/// From the time and the centre in each of some consecutive frames.
fn moments(path: &[Sample<2>]) -> Vec<Moment> {
    let moment = |(index, &(time, _)): (usize, &(f64, _))| {
        let [_, [across, down]] = local_line(path, index, SMOOTHING);
        let speed = across.hypot(down);
        Moment { time, speed, step: path.get(index + 1).map_or(0.0, |(next, _)| speed * (next - time)) }
    };
    path.iter().enumerate().map(moment).collect()
}

/// A `region` of a frame whose longer side becomes `side`, and the factor of that.
fn fitted(frame: &Frame, region: BBox, side: f64) -> (Frame, f64) {
    let [_, _, width, height] = region.values();
    let scale = side / width.max(height);
    (frame.resized_crop(region, [width, height].map(|length| (length * scale).ceil() as usize)), scale)
}

fn close_up(frame: &Frame, result: &TrackResult, label: &str) -> Frame {
    let [_, _, width, height] = result.bbox.values();
    let side = SPAN_CONTEXT * width.max(height);
    let (origin, scale) = (result.bbox.centre().map(|at| at - side / 2.0), SPAN_SIDE as f64 / side);
    let mut picture = frame.padded_crop(origin.map(|at| at as f32), scale as f32, SPAN_SIDE);
    let bbox = result.bbox.moved(origin.map(|at| -at)).scaled([scale; 2]);
    draw_box(&mut picture, &TrackResult { bbox, ..*result }, label);
    picture
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_steady_walk_has_its_speed_and_its_length_despite_jitter() {
        let jitter = |frame: i32| f64::from(frame % 2);
        let at = |frame: i32| {
            (f64::from(frame) / 10.0, [3.0 * f64::from(frame) + jitter(frame), 4.0 * f64::from(frame)])
        };
        let moments = moments(&Vec::from_iter((0..=40).map(at)));
        assert!((moments[20].speed - 50.0).abs() < 1e-9);
        assert!((moments.iter().map(|moment| moment.step).sum::<f64>() - 200.0).abs() < 0.5);
    }
}
