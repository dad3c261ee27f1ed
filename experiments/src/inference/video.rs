//! Follows one object through a video, a frame at a time.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use foveate_env::data::video::{Frame, Video, VideoWriter};
use foveate_env::geometry::{BBox, RotatedBox};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use super::tracker::{Tracker, UpdateFn, to_one_based};
use crate::box_files;
use crate::error::{bad_input, require};
use crate::train::Setup;

/// What [`Tracker::track`] can be told beyond its files.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TrackOptions {
    /// The object's x, y, w and h, with pixels counted from 1. Without it, the first row of the sequence's truth.
    pub first: Option<[f64; 4]>,
    /// The frames before the one that the box belongs to.
    pub skip: usize,
    /// A video file to write, with the boxes drawn on it.
    pub annotated: Option<PathBuf>,
}

impl TrackOptions {
    /// Reads a box such as `10,20,30,40`.
    pub fn parse_box(text: &str) -> Result<[f64; 4]> {
        let values = box_files::numbers(text.trim_matches(['(', ')', '[', ']']))?;
        values
            .as_slice()
            .try_into()
            .map_err(|_| bad_input!("a box has the four numbers x,y,w,h, not {}", values.len()))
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
        let mut video = Video::open(path)?;
        self.require_free(path, &video, out, options.annotated.as_deref())?;
        let given = options.first.map_or_else(|| first_true_box(path, &video, options.skip), Ok)?;
        for _ in 0..options.skip {
            if video.read()?.is_none() {
                break;
            }
        }
        let first_frame = video
            .read()?
            .ok_or_else(|| bad_input!("{} has no frame {}", path.display(), options.skip + 1))?;
        let first_box = box_in_frame(given, first_frame.size(), path)?;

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

    /// Refuses outputs that would replace an input, or each other.
    fn require_free(&self, path: &Path, video: &Video, out: &Path, annotated: Option<&Path>) -> Result<()> {
        let canonical =
            |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_default();
        require!(
            annotated.map(canonical) != Some(canonical(out)),
            "the boxes and the video cannot share {}",
            out.display()
        );
        for output in std::iter::once(out).chain(annotated).filter(|output| output.is_file()) {
            let target = canonical(output);
            let inputs = video.truths().iter().chain(video.pictures());
            let taken = inputs.map(PathBuf::as_path).chain([path]).any(|input| canonical(input) == target);
            require!(!taken, "{} belongs to the input, and would be lost", output.display());
            self.run.as_ref().map_or(Ok(()), |run| run.require_not_own_file(output))?;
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
            ensure!(!setup.stopped(), "stopped by a signal");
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

fn first_true_box(path: &Path, video: &Video, skip: usize) -> Result<[f64; 4]> {
    let [truth] = video.truths() else {
        let count = video.truths().len();
        return Err(bad_input!(
            "{} has {count} groundtruth files, so pass the first box as `--box x,y,w,h`",
            path.display()
        ));
    };
    let (bounds, rows) = box_files::read_first_box(truth)?;
    let frames = video.pictures().len().saturating_sub(skip);
    if rows > 1 && rows != frames {
        let truth = truth.display();
        tracing::warn!(
            "{truth} has {rows} rows for {frames} frames; if they begin later than frame {}, pass `--start`",
            skip + 1
        );
    }
    Ok(bounds.values())
}

/// The given box, if most of it lies in the frame.
fn box_in_frame([x, y, w, h]: [f64; 4], [width, height]: [usize; 2], path: &Path) -> Result<RotatedBox> {
    let bounds = BBox::new([x - 1.0, y - 1.0, w, h]).filter(|_| w.min(h) >= 1.0);
    let bbox = RotatedBox::from(
        bounds.ok_or_else(|| bad_input!("the box {x},{y},{w},{h} must be at least a pixel wide and high"))?,
    );
    let fits = |axis: usize, side: usize| {
        (0.0..=side as f32).contains(&bbox.centre[axis]) && bbox.size[axis] <= 2.0 * side as f32
    };
    require!(
        fits(0, width) && fits(1, height),
        "the box {x},{y},{w},{h} lies outside the {width}×{height} frames of {}, for the most part",
        path.display()
    );
    Ok(bbox)
}

fn with_folder(file: &Path) -> Result<&Path> {
    fs::create_dir_all(file.parent().unwrap_or(file))
        .map_err(|error| anyhow!("cannot write {}: {error}", file.display()))?;
    Ok(file)
}
