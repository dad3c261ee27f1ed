//! The commands that go from a video to its labels: their arguments, and the words of their results.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use foveate_experiments::Weights;
use foveate_experiments::dataset::{DatasetOptions, DatasetSummary, Format, write_dataset};
use foveate_experiments::device::Work;
use foveate_experiments::inference::{BUILTIN, ReviewSpan, TrackOptions, TrackSummary, Tracker};
use foveate_experiments::label::LabelServer;
use serde_json::json;

use super::options::{FirstBoxes, Frames, Global, Overrides, Saved};
use super::reply::{Reply, reply};
use super::setup::setup_for;
use super::signals::stop_on_signal;

/// The summary names the lost frames of at most so many objects.
const MAX_LISTED_OBJECTS: usize = 10;

#[derive(Args)]
pub struct Track {
    #[command(flatten)]
    saved: Saved,
    /// A video file, a folder of frames, or an OTB or VOT sequence; or live: a URL, a camera's device, or - for stdin
    video: PathBuf,
    #[command(flatten)]
    first: FirstBoxes,
    /// Track forwards and backwards from key frames: rows of frame,id,label,x,y,w,h, where no box means absent
    #[arg(long, value_name = "FILE")]
    prompts: Option<PathBuf>,
    /// Follow every object that this run of `detect` finds
    #[arg(long, value_name = "RUN")]
    detector: Option<PathBuf>,
    /// Follow every object that this file lists, as MOTChallenge's det.txt or `detect --csv` does
    #[arg(long, value_name = "FILE")]
    detections: Option<PathBuf>,
    /// Take detections from one in N frames [default: 3 for a detector, and all of a file's]
    #[arg(long, value_name = "N")]
    detect_every: Option<usize>,
    /// The least score of a detection [default: the detector's own; of a file's, the weak ones begin no track]
    #[arg(long, value_name = "SCORE", allow_hyphen_values = true)]
    min_score: Option<f32>,
    #[command(flatten)]
    frames: Frames,
    /// The file for the boxes: a row of x,y,w,h for each frame, or MOTChallenge's rows for several objects
    #[arg(long, value_name = "FILE", required_unless_present_any = ["csv", "annotate", "report"])]
    pub out: Option<PathBuf>,
    /// Also write a row of frame,time,id,x,y,w,h,angle,score,lost,status,label for each frame and object
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    /// Also write a video with the boxes drawn on it, such as out.mp4; needs ffmpeg
    #[arg(long, value_name = "FILE", alias = "video")]
    annotate: Option<PathBuf>,
    /// Also write an HTML page with the paths, the speeds and the spans to check
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
}

#[derive(Args)]
pub struct Label {
    /// A video file, or a folder of frames
    video: PathBuf,
    /// The file that keeps the boxes, which `track --prompts` reads too [default: VIDEO.prompts.csv]
    #[arg(long, value_name = "FILE")]
    prompts: Option<PathBuf>,
    /// The port on 127.0.0.1 [default: 8347, or any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The tracker: `builtin`, `pretrained` or a run folder
    #[arg(long, value_name = "RUN", default_value = BUILTIN)]
    tracker: PathBuf,
    #[command(flatten)]
    overrides: Overrides,
}

#[derive(Args)]
pub struct Dataset {
    /// A video file, or a folder of frames
    video: PathBuf,
    /// The files of `track`, or true boxes
    tracks: PathBuf,
    /// yolo, coco, mot, cvat or label-studio
    #[arg(long)]
    format: Format,
    /// A new folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Take one in N frames
    #[arg(long, value_name = "N", default_value_t = 1)]
    every: usize,
}

impl Track {
    pub fn run(self, global: &Global) -> Result<Reply> {
        let Self { saved, video, first, prompts, detector, detections, detect_every, min_score, .. } = self;
        let Self { frames, out, csv, annotate: annotated, report, overrides, .. } = self;
        let (skip, end) = (frames.skip(), frames.end);
        let options = TrackOptions {
            boxes: first.boxes,
            prompts,
            detector,
            detections,
            detect_every,
            min_score,
            skip,
            end,
            out,
            csv,
            annotated,
            report,
        };
        let setup =
            setup_for(|| Tracker::work(&saved.run, &video, &options), global)?.with_stop(stop_on_signal()?);
        let tracked =
            Tracker::open(&saved.run, saved.weights(), &overrides.set, &setup)?.track(&video, &options)?;

        let TrackSummary { frames, dropped, fps, file, report, ids, lost_frames, review, .. } = &tracked;
        let objects = if ids.len() == 1 { String::new() } else { format!("{} objects in ", ids.len()) };
        let mut text =
            format!("Tracked {objects}{frames} frames, at {fps:.0} a second. Boxes: {}\n", file.display());
        text.extend((*dropped > 0).then(|| format!("{dropped} more came too soon, and were dropped.\n")));
        for (count, id) in
            lost_frames.iter().zip(ids).filter(|&(&count, _)| count > 0).take(MAX_LISTED_OBJECTS)
        {
            text += &format!("Object {id} was lost in {count} of them.\n");
        }
        if let Some(ReviewSpan { id, first, last, frame, reason }) = review.first() {
            text += &format!(
                "Check object {id} in frame {frame} first: {reason}, from frame {first} to {last}.\n"
            );
        }
        text.extend(report.iter().map(|report| format!("Report: {}\n", report.display())));
        reply(&tracked, text)
    }
}

impl Label {
    /// It prints its reply itself, since it then goes on until a signal.
    pub fn run(self, global: &Global) -> Result<()> {
        let setup = setup_for(Work::default, global)?.with_stop(stop_on_signal()?);
        let tracker = Tracker::open(&self.tracker, Weights::Last, &self.overrides.set, &setup)?;
        let server = LabelServer::open(tracker, &self.video, self.prompts.as_deref(), self.port)?;
        let (address, prompts) = (server.address(), server.prompts());
        let text =
            format!("Open {address}\nEach edit is saved in {}. Ctrl-C ends this.\n", prompts.display());
        let started = reply(json!({ "address": address, "prompts": prompts }), text)?;
        std::io::stdout().write_all(started.in_form(global.json).as_bytes())?;
        server.run()
    }
}

impl Dataset {
    pub fn run(self, global: &Global) -> Result<Reply> {
        let Self { video, tracks, format, out, every } = self;
        let setup = setup_for(Work::default, global)?.with_stop(stop_on_signal()?);
        let written = write_dataset(&video, &tracks, &DatasetOptions { format, out, every }, &setup)?;
        let DatasetSummary { folder, images, boxes, doubtful, splits: [train, validate, test], .. } =
            &written;
        let text = format!(
            "Wrote {images} images with {boxes} boxes: {train} train, {validate} validate and {test} test. \
             Left out {doubtful} doubtful frames.\nData set: {}\n",
            folder.display()
        );
        reply(&written, text)
    }
}
