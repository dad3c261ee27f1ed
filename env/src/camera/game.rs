//! The game's episodes and its reward.

use image::RgbImage;
use rand::{RngExt, SeedableRng};

use super::cues::{Cues, FILL};
use super::head::{FRAMED, HOME_SIDE, Head, MotorRanges, Speeds};
use super::observer::Observer;
use super::subjects::{Path, Subjects};
use crate::data::video::Frame;
use crate::games::{Action, ActionSpace, Env, EnvSpec, ObsDtype, RenderFrame, StepType, TimeStep};
use crate::geometry::{FrameShape, RotatedBox};
use crate::random::Random;
use crate::rng::KeyedRng;

const SPEC: EnvSpec = EnvSpec {
    obs_shape: FrameShape { channels: 1, height: 1, width: Cues::COUNT },
    obs_dtype: ObsDtype::F32,
    action_space: ActionSpace::Continuous { dim: 3 },
};
/// The factor by which a lens can zoom in and out, if it can.
const ZOOM: f32 = 2.0;
/// The reward for a framed object falls off over about this distance, in views.
const SOFTNESS: f32 = 0.025;
/// What it costs to be a view off centre. That tells the way from afar.
const DISTANCE_PRICE: f32 = 0.5;
/// The speed of zoom that is due for each factor of e in size, and what the square of a departure from it costs.
///
/// A price on the size itself comes too late to be learnt beside the framing, and leaves the lens wide open.
const ZOOM_GAIN: f32 = 0.7;
const ZOOM_PRICE: f32 = 0.4;
const PICTURE_SIDE: usize = 128;

/// What is drawn anew for each episode, and what jerks cost.
#[derive(Clone, Copy, Debug)]
pub struct CameraConfig {
    /// The head's motors.
    pub motors: MotorRanges,
    /// The share of the episodes in which the lens can zoom.
    pub zooming: f64,
    /// The share in which the tracker is told of the head's motion. In the others it measures that.
    pub told: f64,
    /// What a [jerk](Head::jerk) of 1 costs. A framed object earns 1.
    pub jerk_price: f32,
    /// The most steps of an episode.
    pub steps: usize,
}

/// The camera as a game.
#[derive(Clone)]
pub struct CameraGame {
    config: CameraConfig,
    subjects: Subjects,
    episode: Option<Episode>,
}

#[derive(Clone)]
pub(super) struct Episode {
    path: Path,
    time: usize,
    head: Head,
    observer: Observer,
    jerk_price: f32,
    pub(super) cues: Cues,
}

impl CameraGame {
    /// It must be reset before its first step.
    pub fn new(config: CameraConfig, subjects: Subjects) -> Self {
        Self { config, subjects, episode: None }
    }

    pub(super) fn episode(&self, rng: &mut KeyedRng) -> Episode {
        let CameraConfig { motors, zooming, told, jerk_price, steps } = self.config;
        let path = self.subjects.path(steps + 1, rng);
        let first = path[0].expect("a path begins with a box");
        let aim = first.centre.map(|at| at + rng.normal(0.15 * HOME_SIDE));
        let head = Head::new(motors, aim, if rng.random_bool(zooming) { ZOOM } else { 1.0 }, rng);
        let mut observer = Observer::new(head.in_view(first), rng.random_bool(told), KeyedRng::from_rng(rng));
        Episode { cues: Cues::first(observer.sighting()), path, time: 0, head, observer, jerk_price }
    }
}

impl Episode {
    pub(super) fn is_over(&self) -> bool {
        self.time + 1 == self.path.len()
    }

    /// Returns the reward.
    pub(super) fn advance(&mut self, speeds: Speeds) -> f32 {
        self.time += 1;
        let (change, object) = (self.head.turn(speeds), self.path[self.time]);
        self.observer.watch(object.map(|object| self.head.in_view(object)), change);
        self.cues = self.cues.next(speeds, self.observer.sighting());
        let earned = |object| self.framing(object) - ZOOM_PRICE * (speeds[2] - self.due_zoom(object)).powi(2);
        object.map_or(1.0, earned) - self.jerk_price * self.head.jerk()
    }

    fn due_zoom(&self, object: RotatedBox) -> f32 {
        let [width, height] = self.head.in_view(object).size;
        (ZOOM_GAIN * (FILL / width.max(height)).ln()).clamp(-1.0, 1.0)
    }

    /// From 1 down. What the head's stops do not allow costs nothing.
    fn framing(&self, object: RotatedBox) -> f32 {
        let view = self.head.view();
        let inside = |at: f32| (1.0 + (((at - 0.5).abs() - FRAMED) / SOFTNESS).exp()).recip();
        let framed = self.head.in_view(object).centre.map(inside).iter().product();
        let aim = RotatedBox { centre: self.head.reachable(object.centre), ..view };
        self.head.frames(object.centre).map_or(1.0, |_| framed)
            - DISTANCE_PRICE * (view.distance(aim) / view.size[0]).min(2.0)
    }
}

impl Env for CameraGame {
    fn spec(&self) -> EnvSpec {
        SPEC
    }

    fn reset(&mut self, mut rng: KeyedRng) -> TimeStep {
        let episode = self.episode.insert(self.episode(&mut rng));
        TimeStep::new(episode.cues.encode(), 0.0, StepType::First)
    }

    fn step(&mut self, action: &Action) -> TimeStep {
        let episode = self.episode.as_mut().expect("the game has been reset");
        let Action::Continuous(speeds) = action else { panic!("a camera takes three speeds") };
        let reward = episode.advance([0, 1, 2].map(|axis| speeds[axis]));
        let step_type = if episode.is_over() { StepType::Truncated } else { StepType::Middle };
        let framed = episode.path[episode.time].and_then(|object| episode.head.frames(object.centre));
        let events = Vec::from_iter((framed == Some(false)).then_some("unframed_frames"));
        TimeStep { events, ..TimeStep::new(episode.cues.encode(), reward, step_type) }
    }

    fn render(&self) -> Option<RenderFrame> {
        let Episode { path, time, head, .. } = self.episode.as_ref()?;
        let mut picture = Frame(RgbImage::new(PICTURE_SIDE as u32, PICTURE_SIDE as u32));
        for (bbox, colour) in [(Some(head.view()), [255; 3]), (path[*time], [40, 255, 80])] {
            let bounds = bbox.and_then(|bbox| bbox.transformed([0.0; 2], PICTURE_SIDE as f32).bounds());
            bounds.into_iter().for_each(|bounds| picture.outline_in(bounds, colour));
        }
        let bytes = picture.to_planes().iter().map(|value| (255.0 * value).round() as u8).collect();
        Some((FrameShape { channels: 3, height: PICTURE_SIDE, width: PICTURE_SIDE }, bytes))
    }
}
