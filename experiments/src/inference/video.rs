//! Follows one object through a video, a frame at a time.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use foveate_env::data::video::{Frame, Video, VideoWriter};
use foveate_env::data::{box_files, is_image};
use foveate_env::geometry::RotatedBox;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use super::first_box;
use super::tracker::{Tracker, UpdateFn, to_one_based};
use crate::error::{bad_input, require};
use crate::outputs::{self, Inputs};
use crate::run::Run;
use crate::train::Setup;

/// What [`Tracker::track`] can be told beyond its files.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TrackOptions {
    /// The object's x, y, w and h, with pixels counted from 1. Without it, the sequence's true box.
    pub first: Option<[f64; 4]>,
    /// The frames before the one that the box belongs to.
    pub skip: usize,
    /// A video file to write, with the boxes drawn on it.
    pub annotated: Option<PathBuf>,
}

impl TrackOptions {
    /// Reads a box such as `10,20,30,40`.
    pub fn parse_box(text: &str) -> Result<[f64; 4]> {
        box_files::parse_box(text).map_err(|error| bad_input!("{error}"))
    }
}

/// What [`Tracker::track`] did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TrackSummary {
    /// The rows written, one for each frame.
    pub frames: usize,
    /// Frames a second of tracking alone, as trackers are compared.
    pub fps: f64,
    /// The time for everything, with decoding and writing.
    pub seconds: f64,
    /// The file of boxes.
    pub file: PathBuf,
    /// The annotated video.
    pub video: Option<PathBuf>,
}

impl Tracker {
    /// Writes a box for each frame of `video` to `out`. The first is the given one.
    ///
    /// Each row is written at once, so those before a failure stay.
    pub fn track(&self, path: &Path, out: &Path, options: &TrackOptions) -> Result<TrackSummary> {
        let clock = Instant::now();
        let mut video = Video::open_with_stop(path, self.setup.stop.0.clone())?;
        self.require_free(path, &video, out, options.annotated.as_deref())?;
        let given = options.first.map_or_else(|| first_box::from_truth(path, &video, options.skip), Ok)?;
        for _ in 0..options.skip {
            self.setup.stop.check()?;
            if video.read()?.is_none() {
                break;
            }
        }
        let first_frame = video
            .read()?
            .ok_or_else(|| bad_input!("{} has no frame {}", path.display(), options.skip + 1))?;
        let first_box = first_box::in_frame(given, first_frame.size(), path)?;

        let writer = match &options.annotated {
            Some(file) => Some(video.writer(with_folder(file)?, first_frame.size())?),
            None => None,
        };
        let rows =
            File::create(with_folder(out)?).map_err(|error| bad_input!("{}: {error}", out.display()))?;
        let mut session = TrackSession {
            update: self.start(first_box),
            rows,
            writer,
            frames: 0,
            tracking_time: Duration::ZERO,
        };
        let tracked = session
            .initialize(first_frame, first_box, given)
            .and_then(|()| session.run(&mut video, &self.setup));
        let closed = session.writer.as_mut().map_or(Ok(()), VideoWriter::finish);
        let frames = session.frames;
        tracked
            .and(closed.map_err(Into::into))
            .with_context(|| format!("stopped after {frames} rows, which stay in {}", out.display()))?;
        Ok(TrackSummary {
            frames,
            fps: frames as f64 / session.tracking_time.as_secs_f64(),
            seconds: clock.elapsed().as_secs_f64(),
            file: out.to_owned(),
            video: options.annotated.clone(),
        })
    }

    fn require_free(&self, path: &Path, video: &Video, out: &Path, annotated: Option<&Path>) -> Result<()> {
        let frames = video.pictures();
        let mut written = annotated.map(|name| files_named(name, frames.len())).unwrap_or_default();
        written.push(out.to_owned());
        let files = video.truths().iter().chain(frames).map(PathBuf::as_path).chain([path]).collect();
        Inputs { files, run: self.run.as_ref().map(Run::path) }.require_free(&written)?;

        let folder_of = |file: &Path| outputs::resolve(&file.with_file_name("."));
        if let Some((image, frame)) = annotated.filter(|name| is_image(name)).zip(frames.first()) {
            require!(
                folder_of(image) != folder_of(frame),
                "{} would add frames to the input",
                image.display()
            );
        }
        Ok(())
    }
}

/// A track under way. Nothing in it grows with the video.
struct TrackSession<'a> {
    update: UpdateFn<'a>,
    rows: File,
    writer: Option<VideoWriter>,
    frames: usize,
    tracking_time: Duration,
}

impl TrackSession<'_> {
    /// The first row repeats the numbers that were `given`.
    fn initialize(&mut self, frame: Frame, bbox: RotatedBox, given: [f64; 4]) -> Result<()> {
        self.track(&frame);
        self.write(frame, bbox, given)
    }

    fn run(&mut self, video: &mut Video, setup: &Setup) -> Result<()> {
        let style = ProgressStyle::with_template("{human_pos} frames, {per_sec:0}")?;
        let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        while let Some(frame) = video.read()? {
            setup.stop.check()?;
            let bbox = self.track(&frame);
            self.write(frame, bbox, to_one_based(bbox))?;
            bar.inc(1);
        }
        Ok(())
    }

    fn track(&mut self, frame: &Frame) -> RotatedBox {
        let clock = Instant::now();
        let bbox = (self.update)(frame);
        self.tracking_time += clock.elapsed();
        bbox
    }

    fn write(&mut self, mut frame: Frame, bbox: RotatedBox, row: [f64; 4]) -> Result<()> {
        // Sums of VOT's corners would otherwise print with fifteen digits.
        let [x, y, width, height] = row.map(|value| value as f32);
        self.rows
            .write_all(format!("{x},{y},{width},{height}\n").as_bytes())
            .context("cannot write a row")?;
        self.frames += 1;
        if let Some((writer, bounds)) = self.writer.as_mut().zip(bbox.bounds()) {
            frame.outline(bounds);
            writer.write(&frame)?;
        }
        Ok(())
    }
}

/// The files that ffmpeg writes for `name`. In that of an image, `%d` or `%04d` stands for a frame's number.
fn files_named(name: &Path, frames: usize) -> Vec<PathBuf> {
    let text = name.to_string_lossy();
    let pattern = text.match_indices('%').find_map(|(at, _)| {
        let (width, suffix) = text[at + 1..].split_once('d')?;
        Some((&text[..at], format!("0{width}").parse::<u8>().ok()?.into(), suffix))
    });
    match pattern {
        Some((prefix, width, suffix)) => {
            let numbered =
                (1..=frames.max(1)).map(|number| format!("{prefix}{number:0width$}{suffix}").into());
            numbered.chain([name.to_owned()]).collect()
        }
        None => vec![name.to_owned()],
    }
}

fn with_folder(file: &Path) -> Result<&Path> {
    fs::create_dir_all(file.parent().unwrap_or(file))
        .map_err(|error| anyhow!("cannot write {}: {error}", file.display()))?;
    Ok(file)
}
