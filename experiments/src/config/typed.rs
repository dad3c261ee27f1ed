//! What tasks, trainers and the runner see of a config: only what concerns each.
//!
//! Each task has its own enum of models, so that it meets no model that it cannot train. A model's
//! inputs and outputs that depend on the data are filled in once the data is open.

use std::path::PathBuf;

use foveate_env::clips::{Motion, SceneConfig};
use foveate_env::data::{Augment, DigitConfig};
use foveate_env::geometry::{FrameShape, RotatedBox};
use foveate_models::optimizers::OptimizerConfig;
use foveate_models::policy::{
    DramConfig, FeedForwardConfig, PhotoNetConfig, RamConfig, TrackerNetConfig, VideoNetConfig,
};
use foveate_models::sensor::Retina;

use super::choices::{FirstGaze, Gaze, Method, Mirror, Reward};
use super::games::GameConfig;
use super::shared::{EvalConfig, StdSchedule};

pub(crate) struct ExperimentConfig {
    pub(crate) task: TaskConfig,
    pub(crate) trainer: TrainerConfig,
    pub(crate) runner: RunnerConfig,
}

pub(crate) enum TaskConfig {
    Track(TrackConfig),
    Classify(ClassifyConfig),
    Photos(PhotoConfig),
    Video(VideoConfig),
    Game(GameConfig),
}

pub(crate) struct TrainerConfig {
    pub(crate) optimizer: OptimizerConfig,
    pub(crate) batch: usize,
    /// The budget of a task that counts episodes.
    pub(crate) episodes: u64,
    /// If set, training repeats a fixed set of this many examples.
    pub(crate) examples: Option<usize>,
    /// The floats in the largest tensor of an update.
    pub(crate) largest_buffer: usize,
}

/// The intervals count updates.
pub(crate) struct RunnerConfig {
    /// What the budget counts: `episodes` or `steps`.
    pub(crate) unit: &'static str,
    pub(crate) log_interval: u64,
    pub(crate) validation_interval: u64,
    pub(crate) checkpoint_interval: u64,
    /// The validations without a new best score after which training ends early.
    pub(crate) patience: Option<u64>,
    /// The run or the shipped tracker whose weights training starts from.
    pub(crate) initial_weights: Option<PathBuf>,
    /// The one that it is distilled from.
    pub(crate) teacher: Option<PathBuf>,
}

#[derive(Clone)]
pub(crate) struct TrackConfig {
    pub(crate) source: ClipSourceConfig,
    /// In a program's own world, only its `steps` count.
    pub(crate) scene: SceneConfig,
    pub(crate) first_gaze: FirstGaze,
    pub(crate) model: TrackModel,
    /// The pixels that the retina's inner square spans, when the box has the object's usual size.
    pub(crate) inner_square: usize,
    pub(crate) method: Method,
    /// The batches that [`Method::Pool`] keeps.
    pub(crate) buffer_capacity: usize,
    pub(crate) location_std: f32,
    /// The standard deviation of the noise on a box's log size and angle.
    pub(crate) jitter: f32,
    pub(crate) discount: f32,
    pub(crate) pg_coef: f32,
    pub(crate) eval: EvalConfig,
}

#[derive(Clone)]
pub(crate) enum ClipSourceConfig {
    /// The world that a program brings.
    World,
    /// The slides' own scene, whose few frames go to the device once.
    Ball(Motion),
    Generated {
        photos: PathBuf,
    },
}

#[derive(Clone)]
pub(crate) enum TrackModel {
    Ram(RamConfig),
    Tracker(TrackerNetConfig),
}

impl TrackConfig {
    pub(crate) fn retina(&self) -> Retina {
        match &self.model {
            TrackModel::Ram(ram) => ram.retina,
            TrackModel::Tracker(tracker) => tracker.agent.retina,
        }
    }

    pub(crate) fn tracker_net(&self) -> Option<&TrackerNetConfig> {
        match &self.model {
            TrackModel::Ram(_) => None,
            TrackModel::Tracker(tracker) => Some(tracker),
        }
    }

    pub(crate) fn zooms(&self) -> bool {
        self.tracker_net().is_some_and(|tracker| tracker.zoom.is_some())
    }

    pub(crate) fn has_correlation_filter(&self) -> bool {
        self.tracker_net().is_some_and(|tracker| tracker.matcher.is_some())
    }

    /// A box as it is scored and shown. That of a one-pixel ball is as large as the inner square.
    pub(crate) fn scored_box(&self, bbox: RotatedBox) -> RotatedBox {
        if self.scene.size == 1.0 { RotatedBox::square(bbox.centre, self.inner_square as f32) } else { bbox }
    }
}

#[derive(Clone)]
pub(crate) struct VideoConfig {
    pub(crate) videos: PathBuf,
    /// The folders of photographs and of their masks.
    pub(crate) photos: [PathBuf; 2],
    /// The share of the clips that are made of them.
    pub(crate) generated: f64,
    /// In radians, the most that a somersaulting object turns from frame to frame.
    pub(crate) spin: f32,
    pub(crate) encoder: Option<String>,
    pub(crate) network: VideoNetConfig,
    /// The side of a search region, and what it is when training begins.
    pub(crate) patch: usize,
    pub(crate) first_patch: usize,
    /// For each remembered frame, how often in a frame it is replaced.
    pub(crate) memory: Vec<f32>,
    /// The scale of the prior on an object's step, in boxes.
    pub(crate) reach: f32,
    /// The shares of a measured change in size and in aspect that a box takes on.
    pub(crate) zoom_rates: [f32; 2],
    /// An object is lost below this score.
    pub(crate) confidence: f32,
    /// The standard deviation of the noise on remembered boxes' edges, as a share of their size.
    pub(crate) jitter: f32,
    /// The most frames of a held-out video that are scored.
    pub(crate) max_steps: usize,
    pub(crate) eval: EvalConfig,
}

#[derive(Clone)]
pub(crate) struct ClassifyConfig {
    pub(crate) dataset: DatasetConfig,
    pub(crate) shape: FrameShape,
    pub(crate) model: ClassifierModel,
    /// The steps for each symbol of a label. A network without a retina takes one.
    pub(crate) glimpses: usize,
    pub(crate) first_gaze: FirstGaze,
    pub(crate) gaze: Gaze,
    pub(crate) location_std: StdSchedule,
    pub(crate) loss: ClassifyLossConfig,
    pub(crate) eval: EvalConfig,
}

#[derive(Clone)]
pub(crate) enum DatasetConfig {
    Digits(DigitConfig),
    Svhn { extra: bool, generated: f64, augment: Augment },
    Folder { path: PathBuf, augment: Augment },
}

#[derive(Clone)]
pub(crate) enum ClassifierModel {
    Ram(RamConfig),
    Dram(DramConfig),
    FeedForward(FeedForwardConfig),
}

#[derive(Clone, Copy)]
pub(crate) struct ClassifyLossConfig {
    pub(crate) reward: Reward,
    pub(crate) discount: f32,
    pub(crate) pg_coef: f32,
    /// The weight of the cross-entropy before a symbol's last glimpse.
    pub(crate) early_coef: f32,
    pub(crate) stop_at_error: bool,
    /// The weight of inhibition of return, and of the penalty on gazes past `gaze_bound`.
    pub(crate) spread_coef: f32,
    pub(crate) gaze_bound: f32,
    /// The weight of the bonus for a broad priority map.
    pub(crate) entropy_coef: f32,
    /// The weight of the guide term at the start.
    pub(crate) guide_coef: f64,
}

impl ClassifyConfig {
    pub(crate) fn retina(&self) -> Option<Retina> {
        match &self.model {
            ClassifierModel::Ram(ram) => Some(ram.retina),
            ClassifierModel::Dram(dram) => Some(dram.agent.retina),
            ClassifierModel::FeedForward(_) => None,
        }
    }
}

#[derive(Clone)]
pub(crate) struct PhotoConfig {
    pub(crate) source: PhotoSource,
    pub(crate) encoder: String,
    pub(crate) tuned_stages: usize,
    pub(crate) network: PhotoNetConfig,
    /// The most that an image gets.
    pub(crate) glimpses: usize,
    /// As shares of the square root of the image's area.
    pub(crate) glimpse_sizes: Vec<f64>,
    /// It stops once a class is more probable.
    pub(crate) confidence: f32,
    pub(crate) gaze: Gaze,
    /// The least share of each side that a training image keeps.
    pub(crate) crop: f64,
    pub(crate) mirror: Mirror,
    pub(crate) balance: f64,
    pub(crate) dropout: f32,
    /// The weight of the glance's own cross-entropy.
    pub(crate) glance_coef: f32,
    pub(crate) pg_coef: f32,
    pub(crate) eval: EvalConfig,
}

#[derive(Clone)]
pub(crate) enum PhotoSource {
    Folder(PathBuf),
    Megapixel,
}
