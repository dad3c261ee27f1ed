//! The camera's loop, closed on real video: a simulated head sees a third of each frame, and the tracker only that.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use anyhow::Result;
use foveate_env::camera::{HOME_SIDE, Head, MotorRanges, RATE};
use foveate_env::data::video::{Frame, LabelledVideo};
use foveate_env::data::{DataRecord, Split};
use foveate_env::geometry::{BBox, RotatedBox, ViewChange};
use foveate_env::rng::{Purpose, keyed_rng};
use rand::RngExt;
use rayon::prelude::*;
use serde::Serialize;

use crate::config::Config;
use crate::error::bad_input;
use crate::inference::{BUILTIN, Camera, OnlineTracker, Speeds, TrackResult, Tracker, camera_game_of};
use crate::report::{Table, percent};
use crate::run::{Run, Weights};
use crate::train::Setup;

/// Each video is played at so many delays, which are spread evenly over `env.delay`.
const DELAYS: usize = 4;
/// With a zoom, a controller could frame any object by widening its view. Cheap jerks let the scripts frame their best.
const CONDITIONS: [&str; 3] = ["env.zooming=0", "env.told=1", "env.jerk_price=2"];
const POLICY: &str = "policy";

/// All loops of the study.
#[derive(Clone, Debug, Serialize)]
pub struct CameraReproduction {
    /// For each video, delay and controller.
    pub rows: Vec<CameraRow>,
    /// What each script was tuned to.
    pub settings: BTreeMap<&'static str, Vec<f32>>,
    /// What a reader should know of the videos.
    pub warnings: Vec<String>,
}

/// One loop.
#[derive(Clone, Debug, Serialize)]
pub struct CameraRow {
    /// `policy`, `pid` or `kalman`.
    pub controller: &'static str,
    /// The video's name.
    pub video: String,
    /// The motors' delay, in milliseconds.
    pub delay: u32,
    /// The frames in which some view could have the object's centre in its middle half.
    pub frames: usize,
    /// Those of them in which this view did not.
    pub unframed: usize,
    /// The frames in which the tracker had lost the object.
    pub lost: usize,
    /// The motors' mean jerk, in views a second³.
    pub jerk: f64,
}

/// Plays the test videos of `env.videos` by the policy of any `run`, and by the scripts. Those are tuned on the training ones.
pub fn run(run: Option<&Path>, overrides: &[String], setup: &Setup) -> Result<CameraReproduction> {
    let (config, mut data) = match run {
        Some(run) => Run::open(run)?.model(Weights::Last).map(|model| (model.config, model.data))?,
        None => (Config::load("camera", &[] as &[&str])?, DataRecord::default()),
    };
    camera_game_of(&config, run.unwrap_or("camera".as_ref()))?;
    let config = config.with(&CONDITIONS)?.with(overrides)?;
    let mut source = camera_game_of(&config, "camera".as_ref())?.clone();
    let videos = source.open_videos(&mut data)?.ok_or_else(|| {
        bad_input!("`env.videos` is not set: pass `--set env.videos=DIR`, with labelled videos in DIR")
    })?;
    let scripts = source.scripts(config.trainer().eval.test_episodes)?;
    let tracker = Tracker::open(BUILTIN.as_ref(), Weights::Last, &[], setup)?;
    let (tests, motors) = (videos.videos(Split::Test), source.config.motors);

    let mut rows = Vec::new();
    for (index, video) in tests.iter().enumerate() {
        let (first, mut loops) = (video.frame(0)?, Vec::new());
        let bbox = video.boxes()[0].expect("a video begins with a box");
        for step in 0..DELAYS {
            let [least, most] = motors.delay;
            let delay = least + (most - least) * step as f32 / (DELAYS - 1) as f32;
            let rng = &mut keyed_rng(0, Purpose::Test, (index * DELAYS + step) as u64);
            let head =
                Head::new(MotorRanges { delay: [delay; 2], ..motors }, centre_in(&first, bbox), 1.0, rng);
            let is_told = rng.random_bool(source.config.told);
            let scripted = scripts.iter().map(|script| (script.name(), Camera::scripted(script.clone())));
            let policy = run.map(|run| Camera::open(run, Weights::Last, setup)).transpose()?;
            for (controller, camera) in policy.map(|policy| (POLICY, policy)).into_iter().chain(scripted) {
                let (video, delay) = (video.name().to_owned(), (1e3 * delay).round() as u32);
                let row = CameraRow { controller, video, delay, frames: 0, unframed: 0, lost: 0, jerk: 0.0 };
                let (tracker, head, speeds) = (tracker.start(), head.clone(), Speeds::default());
                loops.push(Loop { tracker, camera, head, is_told, speeds, row }.started(&first, bbox)?);
            }
        }
        close_all(video, &mut loops, setup)?;
        rows.extend(loops.into_iter().map(|closed| closed.row));
    }
    let settings = scripts.iter().map(|script| (script.name(), script.settings().to_vec())).collect();
    Ok(CameraReproduction { rows, settings, warnings: videos.caveats() })
}

/// The loops share each decoded frame.
fn close_all(video: &LabelledVideo, loops: &mut [Loop], setup: &Setup) -> Result<()> {
    let length = video.boxes().len();
    for (time, &truth) in video.boxes().iter().enumerate().skip(1) {
        setup.stop.check()?;
        let frame = video.frame(time)?;
        loops.par_iter_mut().try_for_each(|closed| closed.step(&frame, truth))?;
        setup.report_frames(time as u64 + 1, Some(length as u64));
    }
    loops.iter_mut().for_each(|closed| closed.row.jerk *= f64::from(RATE).powi(3) / (length - 1) as f64);
    Ok(())
}

struct Loop {
    tracker: OnlineTracker,
    camera: Camera,
    head: Head,
    is_told: bool,
    speeds: Speeds,
    row: CameraRow,
}

impl Loop {
    /// The tracker gets the part of the first box that is in view.
    fn started(mut self, frame: &Frame, bbox: BBox) -> Result<Self> {
        let (view, picture) = self.look(frame);
        let [left, top, ..] = view.values();
        let bbox = bbox.moved([-left, -top]).within(picture.bounds());
        let bbox =
            bbox.ok_or_else(|| bad_input!("{}: the first box is outside the frame", self.row.video))?;
        let id = self.tracker.add(&picture, bbox)?;
        self.speeds = self.camera.act(&TrackResult::given(id, bbox), picture.size())?;
        Ok(self)
    }

    fn step(&mut self, frame: &Frame, truth: Option<BBox>) -> Result<()> {
        let Speeds { pan, tilt, zoom } = self.speeds;
        let change = self.head.turn([pan, tilt, zoom]);
        let (_, picture) = self.look(frame);
        let shift = [0, 1].map(|axis| change.shift[axis] * picture.size()[axis] as f32);
        let results = match self.is_told {
            true => self.tracker.update_after(&picture, ViewChange { shift, ..change })?,
            false => self.tracker.update(&picture)?,
        };
        self.speeds = self.camera.act(&results[0], picture.size())?;
        let is_framed = truth.and_then(|truth| self.head.frames(centre_in(frame, truth)));
        self.row.frames += usize::from(is_framed.is_some());
        self.row.unframed += usize::from(is_framed == Some(false));
        self.row.lost += usize::from(results[0].lost);
        self.row.jerk += f64::from(self.head.jerk());
        Ok(())
    }

    /// The view's box in `frame`, and its picture.
    fn look(&self, frame: &Frame) -> (BBox, Frame) {
        let view = self.head.view().bounds().expect("a view has an area");
        let view = view.scaled(frame.size().map(|side| side as f64));
        (view, frame.resized_crop(view, frame.size().map(|side| (HOME_SIDE * side as f32).ceil() as usize)))
    }
}

/// The centre of `bbox`, where the frame is the unit square.
fn centre_in(frame: &Frame, bbox: BBox) -> [f32; 2] {
    RotatedBox::from(bbox.scaled(frame.size().map(|side| (side as f64).recip()))).centre
}

impl fmt::Display for CameraReproduction {
    /// Means over the videos.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let controllers = BTreeSet::from_iter(self.rows.iter().map(|row| row.controller));
        let delays = BTreeSet::from_iter(self.rows.iter().map(|row| row.delay));
        let mut table = Table::new(["unframed (jerk)"].into_iter().chain(controllers.clone()));
        for delay in delays.into_iter().map(Some).chain([None]) {
            let cell = |controller| {
                let is_own = |row: &&CameraRow| {
                    row.controller == controller && delay.is_none_or(|own| own == row.delay)
                };
                let rows = Vec::from_iter(self.rows.iter().filter(is_own));
                let mean =
                    |value: fn(&&CameraRow) -> f64| rows.iter().map(value).sum::<f64>() / rows.len() as f64;
                let unframed = mean(|row| row.unframed as f64 / row.frames.max(1) as f64);
                format!("{} ({:.1})", percent(unframed), mean(|row| row.jerk))
            };
            let name = delay.map_or("all delays".to_owned(), |delay| format!("{delay} ms"));
            table.push([name].into_iter().chain(controllers.iter().copied().map(cell)));
        }
        write!(formatter, "{table}")?;
        self.warnings.iter().try_for_each(|warning| writeln!(formatter, "{warning}"))
    }
}
