//! The sections of a config file, key by key.
//!
//! The defaults are neutral values. They fill the keys of other tasks, and those that are newer than a saved run.

use foveate_env::clips::{Background, Object, SceneConfig};
use foveate_env::data::DigitTask;
use foveate_models::Kernels;
use foveate_models::encoder::ConvSpec;
use foveate_models::nn::CellKind;
use foveate_models::policy::EvidencePooling;
use foveate_models::sensor::{Pooling, Retina};
use serde::{Deserialize, Serialize};
use toml::Table;

use super::choices::{
    Architecture, Explore, FirstGaze, GameName, Gaze, Loss, Method, Mirror, Reward, TdTarget,
};
use super::convolutions::Convolutions;
use super::motions::Motions;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct EnvSection {
    pub(super) motion: Motions,
    pub(super) max_steps: usize,
    pub(super) width: usize,
    pub(super) height: usize,
    pub(super) speed: f64,
    pub(super) object: Object,
    pub(super) objects: usize,
    pub(super) size: f64,
    pub(super) spin: f64,
    pub(super) growth: f64,
    pub(super) pulse: f64,
    pub(super) background: Background,
    pub(super) noise: f64,
    pub(super) occluders: usize,
    pub(super) camera: f64,
    pub(super) lit: usize,
    pub(super) dark: usize,
    pub(super) canvas: usize,
    pub(super) clutter: usize,
    pub(super) glimpses: usize,
    pub(super) first_gaze: FirstGaze,
    pub(super) shift: usize,
    pub(super) distort: f64,
    pub(super) crop: f64,
    pub(super) mirror: Mirror,
    pub(super) puzzle: DigitTask,
    pub(super) extra: bool,
    pub(super) generated: f64,
    pub(super) folder: String,
    pub(super) masks: String,
    pub(super) videos: String,
    pub(super) colour: bool,
    pub(super) game: GameName,
    pub(super) gym: String,
    pub(super) kwargs: Table,
    pub(super) copies: usize,
    pub(super) workers: usize,
    pub(super) grey: bool,
    pub(super) resize: usize,
    pub(super) stack: usize,
    pub(super) difference: f64,
    pub(super) sticky: f64,
    pub(super) timeout: u64,
}

impl Default for EnvSection {
    fn default() -> Self {
        Self {
            motion: Motions(SceneConfig::default().motions),
            max_steps: 78,
            width: 24,
            height: 24,
            speed: 1.0,
            object: Object::Ball,
            objects: 1,
            size: 1.0,
            spin: 0.0,
            growth: 0.0,
            pulse: 0.0,
            background: Background::Black,
            noise: 0.0,
            occluders: 0,
            camera: 0.0,
            lit: 10,
            dark: 0,
            canvas: 28,
            clutter: 0,
            glimpses: 2,
            first_gaze: FirstGaze::Random,
            shift: 0,
            distort: 0.0,
            crop: 1.0,
            mirror: Mirror::None,
            puzzle: DigitTask::Single,
            extra: false,
            generated: 0.0,
            folder: String::new(),
            masks: String::new(),
            videos: String::new(),
            colour: false,
            game: GameName::Catch,
            gym: String::new(),
            kwargs: Table::new(),
            copies: 1,
            workers: 1,
            grey: false,
            resize: 0,
            stack: 1,
            difference: 0.0,
            sticky: 0.0,
            timeout: 60,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ModelSection {
    pub(super) kind: Architecture,
    pub(super) patch: usize,
    pub(super) scales: usize,
    pub(super) pooling: Pooling,
    pub(super) spatiotopic: bool,
    pub(super) patch_units: usize,
    pub(super) gaze_units: usize,
    pub(super) glimpse_units: usize,
    pub(super) core: CellKind,
    pub(super) hidden_units: usize,
    pub(super) patch_gain: f64,
    pub(super) gaze_scale: f64,
    pub(super) location_std: f64,
    pub(super) relative: bool,
    pub(super) convolutions: Convolutions,
    pub(super) context: usize,
    pub(super) context_convolutions: Vec<ConvSpec>,
    pub(super) priority_map: bool,
    pub(super) span: f64,
    pub(super) zoom: bool,
    pub(super) zoom_rate: f64,
    pub(super) aspect_rate: f64,
    pub(super) turn: bool,
    pub(super) classify: bool,
    pub(super) matching: usize,
    pub(super) memory: Vec<f64>,
    pub(super) reach: f64,
    pub(super) encoder: String,
    pub(super) tuned_stages: usize,
    pub(super) glimpse_sizes: Vec<f64>,
    pub(super) gaze_stride: usize,
    pub(super) saliency_weight: f64,
    pub(super) evidence: EvidencePooling,
    pub(super) confidence: f64,
    pub(super) hidden: Vec<usize>,
    pub(super) recurrent: bool,
    pub(super) kernels: Kernels,
}

impl Default for ModelSection {
    fn default() -> Self {
        Self {
            kind: Architecture::Ram,
            patch: 1,
            scales: 1,
            pooling: Pooling::Max,
            spatiotopic: false,
            patch_units: 1,
            gaze_units: 1,
            glimpse_units: 1,
            core: CellKind::Lstm,
            hidden_units: 1,
            patch_gain: 1.0,
            gaze_scale: 1.0,
            location_std: 1.0,
            relative: false,
            convolutions: Convolutions(Some(Vec::new())),
            context: 0,
            context_convolutions: Vec::new(),
            priority_map: false,
            span: 0.0,
            zoom: false,
            zoom_rate: 1.0,
            aspect_rate: 1.0,
            turn: false,
            classify: false,
            matching: 0,
            memory: vec![0.0],
            reach: 1.0,
            encoder: String::new(),
            tuned_stages: 0,
            glimpse_sizes: vec![0.5],
            gaze_stride: 8,
            saliency_weight: 0.0,
            evidence: EvidencePooling::Max,
            confidence: 1.0,
            hidden: Vec::new(),
            recurrent: false,
            kernels: Kernels::Fused,
        }
    }
}

impl ModelSection {
    pub(super) fn retina(&self) -> Retina {
        Retina { patch: self.patch, scales: self.scales, pooling: self.pooling }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct TrainSection {
    pub(super) method: Method,
    pub(super) episodes: u64,
    pub(super) steps: u64,
    pub(super) batch: usize,
    pub(super) examples: usize,
    pub(super) discount: f64,
    pub(super) reward: Reward,
    pub(super) reinforce_weight: f64,
    pub(super) spread_weight: f64,
    pub(super) spread_reach: f64,
    pub(super) guide_weight: f64,
    pub(super) pool: usize,
    pub(super) gaze: Gaze,
    pub(super) early_weight: f64,
    pub(super) stop_at_error: bool,
    pub(super) std_decay: f64,
    pub(super) lambda: f64,
    pub(super) entropy_weight: f64,
    pub(super) motion_weight: f64,
    pub(super) jitter: f64,
    pub(super) balance: f64,
    pub(super) dropout: f64,
    pub(super) patience: u64,
    pub(super) init: String,
    pub(super) teacher: String,
    pub(super) first_patch: usize,
}

impl Default for TrainSection {
    fn default() -> Self {
        Self {
            method: Method::Distance,
            episodes: 1,
            steps: 1,
            batch: 1,
            examples: 0,
            discount: 0.0,
            reward: Reward::Correct,
            reinforce_weight: 1.0,
            spread_weight: 0.0,
            spread_reach: 0.0,
            guide_weight: 0.0,
            pool: 0,
            gaze: Gaze::Learned,
            early_weight: 0.0,
            stop_at_error: false,
            std_decay: 1.0,
            lambda: 1.0,
            entropy_weight: 0.0,
            motion_weight: 0.0,
            jitter: 0.0,
            balance: 0.0,
            dropout: 0.0,
            patience: 0,
            init: String::new(),
            teacher: String::new(),
            first_patch: 0,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DqnSection {
    pub(super) backup: TdTarget,
    #[serde(default = "one_step")]
    pub(super) n_step: usize,
    pub(super) double: bool,
    pub(super) loss: Loss,
    pub(super) replay: usize,
    pub(super) start: u64,
    pub(super) every: u64,
    pub(super) target_every: u64,
    pub(super) clip_reward: bool,
    pub(super) explore: Explore,
    pub(super) explore_from: f64,
    pub(super) explore_to: f64,
    pub(super) explore_steps: u64,
    pub(super) explore_test: f64,
}

fn one_step() -> usize {
    1
}

impl DqnSection {
    /// The steps before the first update.
    pub(super) fn learning_starts(&self) -> u64 {
        self.start.min(self.replay as u64)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct PpoSection {
    pub(super) rollout: usize,
    pub(super) epochs: usize,
    pub(super) clip: f64,
    pub(super) value_weight: f64,
    pub(super) normalise_observations: bool,
    pub(super) normalise_returns: bool,
    pub(super) normalise_advantages: bool,
}

impl Default for PpoSection {
    fn default() -> Self {
        Self {
            rollout: 1,
            epochs: 1,
            clip: 0.0,
            value_weight: 1.0,
            normalise_observations: false,
            normalise_returns: false,
            normalise_advantages: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct EvalSection {
    pub(super) episodes: usize,
    pub(super) validation: usize,
    pub(super) every: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Interval {
    pub(super) every: u64,
}
