//! The command that keeps objects framed: its arguments, and the words of its result.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use foveate_env::framing::Zoom;
use foveate_experiments::Weights;
use foveate_experiments::device::Work;
use foveate_experiments::inference::{BUILTIN, Camera, FollowOptions, FollowSummary, LiveSummary, Tracker};

use super::options::{FirstBoxes, Frames, Global, Overrides, Saved};
use super::reply::{Reply, reply};
use super::setup::setup_for;
use super::signals::stop_on_signal;

#[derive(Args)]
pub struct Follow {
    #[command(flatten)]
    saved: Saved,
    /// A video file, or a folder of frames; with --live also a URL, a camera's device, or - for stdin
    video: PathBuf,
    #[command(flatten)]
    first: FirstBoxes,
    /// Track from key frames, such as those that `label` keeps
    #[arg(long, value_name = "FILE")]
    prompts: Option<PathBuf>,
    /// Take finished tracks: the files of `track`, or true boxes
    #[arg(long, value_name = "FILE")]
    tracks: Option<PathBuf>,
    /// An object to keep framed, the most important first; may be repeated [default: all]
    #[arg(long = "id", value_name = "N")]
    ids: Vec<u32>,
    /// The clip's shape [default: that of --size, or 9:16]
    #[arg(long, value_name = "W:H", value_parser = FollowOptions::parse_aspect)]
    aspect: Option<f64>,
    /// The clip's pixels [default: those of the widest view]
    #[arg(long, value_name = "WxH", value_parser = FollowOptions::parse_size)]
    size: Option<[usize; 2]>,
    /// A factor on the widest view, or `auto` to follow the object's size [default: 1]
    #[arg(long)]
    zoom: Option<Zoom>,
    #[command(flatten)]
    frames: Frames,
    /// The clip to write, such as clip.mp4; needs ffmpeg
    #[arg(long, value_name = "FILE", required_unless_present_any = ["csv", "live"])]
    out: Option<PathBuf>,
    /// Also write a row of frame,time,x,y,w,h for each frame's view
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    /// Write no clip, and print a line of JSON for each frame as it comes, with speeds for a pan-tilt-zoom head
    #[arg(long, conflicts_with_all = ["prompts", "tracks", "ids", "aspect", "size", "zoom", "out", "csv"])]
    pub live: bool,
    /// The run of `camera` that gives those speeds [default: a Kalman predictor]
    #[arg(long, value_name = "RUN", requires = "live")]
    camera: Option<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
}

impl Follow {
    pub fn run(self, global: &Global) -> Result<Reply> {
        let Self { saved, video, first: FirstBoxes { boxes }, prompts, tracks, ids, aspect, .. } = self;
        let Self { size, zoom, frames, out, csv, live, camera, overrides, .. } = self;
        let (skip, end) = (frames.skip(), frames.end);
        let options = FollowOptions { boxes, prompts, tracks, ids, aspect, size, zoom, skip, end, out, csv };
        let setup = setup_for(Work::default, global)?.with_stop(stop_on_signal()?);
        let tracker = Tracker::open(&saved.run, saved.weights(), &overrides.set, &setup)?;
        if live {
            let mut camera = Camera::open(&camera.unwrap_or(BUILTIN.into()), Weights::Last, &setup)?;
            let followed = tracker.follow_live(&video, &options, &mut camera, std::io::stdout())?;
            let LiveSummary { frames, dropped } = followed;
            return reply(followed, format!("Followed {frames} frames, and dropped {dropped}.\n"));
        }
        let followed = tracker.follow(&video, &options)?;
        let FollowSummary { frames, file, size: [width, height], cuts, lost_frames, .. } = &followed;
        let mut text = format!("Followed {frames} frames of {width}×{height}: {}\n", file.display());
        text.extend((!cuts.is_empty()).then(|| format!("The video has {} shots.\n", cuts.len() + 1)));
        text.extend((*lost_frames > 0).then(|| format!("No object was in view in {lost_frames} frames.\n")));
        reply(&followed, text)
    }
}
