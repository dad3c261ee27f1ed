//! From the flat keys of a file to typed configs.

use std::num::NonZeroUsize;

use foveate_env::data::{Augment, DigitConfig};
use foveate_models::policy::{
    CorrelationFilterConfig, DramConfig, FeedForwardConfig, PhotoNetConfig, RamConfig, TrackerNetConfig,
    VideoNetConfig,
};

use super::choices::{Architecture, TaskKind};
use super::file::ConfigFile;
use super::games::GameConfig;
use super::shared::{EvalConfig, StdSchedule};
use super::typed::{
    ClassifierModel, ClassifyConfig, ClassifyLossConfig, ClipSourceConfig, DatasetConfig, ExperimentConfig,
    PhotoConfig, PhotoSource, RunnerConfig, TaskConfig, TrackConfig, TrackModel, TrainerConfig, VideoConfig,
};

impl ConfigFile {
    pub(super) fn resolve(&self) -> ExperimentConfig {
        let task = match self.task {
            TaskKind::Track | TaskKind::Custom => TaskConfig::Track(self.track()),
            TaskKind::Digits | TaskKind::Svhn | TaskKind::Images => TaskConfig::Classify(self.classify()),
            TaskKind::Photos | TaskKind::Megapixel => TaskConfig::Photos(self.photos()),
            TaskKind::Video => TaskConfig::Video(self.video()),
            TaskKind::Catch => TaskConfig::Game(GameConfig::Ppo(self.catch())),
            TaskKind::Ppo => TaskConfig::Game(GameConfig::Ppo(self.ppo())),
            TaskKind::Dqn => TaskConfig::Game(GameConfig::Dqn(self.dqn())),
        };
        let trainer = TrainerConfig {
            optimizer: self.optimizer,
            batch: self.train.batch,
            episodes: self.train.episodes,
            examples: Some(self.train.examples).filter(|&count| count > 0),
            largest_buffer: self.largest_buffer(),
        };
        let runner = RunnerConfig {
            unit: if self.task.counts_steps() { "steps" } else { "episodes" },
            log_interval: self.log.every,
            validation_interval: self.eval.every,
            checkpoint_interval: self.checkpoint.every,
            patience: Some(self.train.patience).filter(|&validations| validations > 0),
            initial_weights: (!self.train.init.is_empty()).then(|| self.train.init.clone().into()),
            teacher: (!self.train.teacher.is_empty()).then(|| self.train.teacher.clone().into()),
        };
        ExperimentConfig { task, trainer, runner }
    }

    fn track(&self) -> TrackConfig {
        let Self { env, model, train, .. } = self;
        let source = match self.plain_ball() {
            _ if self.task == TaskKind::Custom => ClipSourceConfig::World,
            Some(motion) => ClipSourceConfig::Ball(motion),
            None => ClipSourceConfig::Generated { photos: env.folder.clone().into() },
        };
        let is_dram = model.kind == Architecture::Dram;
        let pixels_per_cell = if is_dram { env.size / model.span } else { 1.0 };
        TrackConfig {
            source,
            scene: self.scene(),
            first_gaze: env.first_gaze,
            model: if is_dram {
                TrackModel::Tracker(self.tracker_net())
            } else {
                TrackModel::Ram(self.ram())
            },
            inner_square: ((model.patch as f64 * pixels_per_cell).round() as usize).max(1),
            method: train.method,
            buffer_capacity: train.pool,
            location_std: model.location_std as f32,
            jitter: train.jitter as f32,
            discount: train.discount as f32,
            pg_coef: train.reinforce_weight as f32,
            eval: self.evaluation(),
        }
    }

    /// Without the pretrained maps, since the encoder knows them.
    fn video(&self) -> VideoConfig {
        let Self { env, model, train, .. } = self;
        let encoder = Some(model.encoder.clone()).filter(|name| !name.is_empty());
        let mut network = VideoNetConfig::default();
        network.span = model.span as f32;
        network.convolutions = if encoder.is_some() { Vec::new() } else { model.convolutions.to_vec() };
        network.channels = model.hidden_units;
        network.embedding = model.matching;
        network.kernels = model.kernels;
        VideoConfig {
            videos: env.videos.clone().into(),
            photos: [env.folder.clone().into(), env.masks.clone().into()],
            generated: env.generated,
            spin: env.spin as f32 * std::f32::consts::PI,
            encoder,
            network,
            patch: model.patch,
            first_patch: if train.first_patch > 0 { train.first_patch.min(model.patch) } else { model.patch },
            memory: model.memory.iter().map(|&rate| rate as f32).collect(),
            reach: model.reach as f32,
            zoom_rates: [model.zoom_rate as f32, model.aspect_rate as f32],
            confidence: model.confidence as f32,
            jitter: train.jitter as f32,
            max_steps: env.max_steps,
            eval: self.evaluation(),
        }
    }

    fn classify(&self) -> ClassifyConfig {
        let Self { env, model, train, .. } = self;
        ClassifyConfig {
            dataset: self.dataset(),
            shape: self.frame_shape(),
            model: self.classifier(),
            glimpses: if model.kind.has_retina() { env.glimpses } else { 1 },
            first_gaze: env.first_gaze,
            gaze: train.gaze,
            location_std: self.location_std(),
            loss: ClassifyLossConfig {
                reward: train.reward,
                discount: train.discount as f32,
                pg_coef: train.reinforce_weight as f32,
                early_coef: train.early_weight as f32,
                stop_at_error: train.stop_at_error,
                spread_coef: train.spread_weight as f32,
                gaze_bound: train.spread_reach as f32,
                entropy_coef: train.entropy_weight as f32,
                guide_coef: train.guide_weight,
            },
            eval: self.evaluation(),
        }
    }

    /// Without classes, since the data set knows them.
    fn photos(&self) -> PhotoConfig {
        let Self { env, model, train, .. } = self;
        let mut network = PhotoNetConfig::default();
        network.glance = env.canvas;
        network.patch = model.patch;
        network.sizes = model.glimpse_sizes.len();
        network.gaze_stride = model.gaze_stride;
        network.gaze_units = model.gaze_units;
        network.gaze_scale = model.gaze_scale as f32;
        network.saliency_weight = model.saliency_weight as f32;
        network.hidden = model.hidden.clone();
        network.pooling = model.evidence;
        network.kernels = model.kernels;
        PhotoConfig {
            source: match self.task {
                TaskKind::Megapixel => PhotoSource::Megapixel,
                _ => PhotoSource::Folder(env.folder.clone().into()),
            },
            encoder: model.encoder.clone(),
            tuned_stages: model.tuned_stages,
            network,
            glimpses: env.glimpses,
            glimpse_sizes: model.glimpse_sizes.clone(),
            confidence: model.confidence as f32,
            gaze: train.gaze,
            crop: env.crop,
            mirror: env.mirror,
            balance: train.balance,
            dropout: train.dropout as f32,
            glance_coef: train.early_weight as f32,
            pg_coef: train.reinforce_weight as f32,
            eval: self.evaluation(),
        }
    }

    fn dataset(&self) -> DatasetConfig {
        let env = &self.env;
        let augment = Augment::new(env.shift, env.distort as f32);
        match self.task {
            TaskKind::Svhn => DatasetConfig::Svhn { extra: env.extra, generated: env.generated, augment },
            TaskKind::Images => DatasetConfig::Folder { path: env.folder.clone().into(), augment },
            _ => {
                let mut digits = DigitConfig::new(env.canvas);
                digits.clutter = env.clutter;
                digits.puzzle = env.puzzle;
                digits.augment = augment;
                DatasetConfig::Digits(digits)
            }
        }
    }

    /// Without an action head.
    pub(super) fn ram(&self) -> RamConfig {
        let model = &self.model;
        RamConfig::default()
            .with_retina(model.retina())
            .with_channels(self.frame_shape().channels)
            .with_patch_units(model.patch_units)
            .with_gaze_units(model.gaze_units)
            .with_glimpse_units(model.glimpse_units)
            .with_cell(model.core)
            .with_hidden_size(model.hidden_units)
            .with_patch_gain(model.patch_gain as f32)
            .with_gaze_scale(model.gaze_scale as f32)
            .with_relative(model.relative)
            .with_kernels(model.kernels)
    }

    fn tracker_net(&self) -> TrackerNetConfig {
        let model = &self.model;
        let classes = if model.classify { self.env.object.classes().len() } else { 0 };
        let mut tracker =
            TrackerNetConfig::new(self.ram().with_actions(classes).with_relative(false), model.span as f32);
        tracker.convolutions = model.convolutions.to_vec();
        tracker.zoom = model.zoom.then_some([model.zoom_rate as f32, model.aspect_rate as f32]);
        tracker.turn = model.turn;
        tracker.matcher = (model.matching > 0).then(|| {
            let mut filter = CorrelationFilterConfig::new(model.matching);
            filter.rates = model.memory.iter().map(|&rate| rate as f32).collect();
            filter.reach = model.reach as f32;
            filter
        });
        tracker
    }

    /// Without outputs, since the data set knows its labels.
    fn classifier(&self) -> ClassifierModel {
        let model = &self.model;
        let shape = self.frame_shape();
        let feed_forward = |convolutions, layers| {
            let hidden = vec![model.hidden_units; layers];
            let mut network = FeedForwardConfig::new(shape.dimensions(), convolutions, &hidden, 0);
            network.kernels = model.kernels;
            ClassifierModel::FeedForward(network)
        };
        match model.kind {
            Architecture::Ram => ClassifierModel::Ram(self.ram()),
            Architecture::Dram => {
                let mut dram = DramConfig::new(self.ram(), [shape.height, shape.width]);
                dram.convolutions = model.convolutions.to_vec();
                dram.context = model.context;
                dram.context_convolutions = model.context_convolutions.clone();
                dram.priority_period = NonZeroUsize::new(self.env.glimpses).filter(|_| model.priority_map);
                ClassifierModel::Dram(dram)
            }
            Architecture::Fc => feed_forward(&[][..], 2),
            Architecture::Conv => feed_forward(&model.convolutions, 1),
        }
    }

    pub(super) fn location_std(&self) -> StdSchedule {
        StdSchedule { start: self.model.location_std, end: self.train.std_decay * self.model.location_std }
    }

    pub(super) fn evaluation(&self) -> EvalConfig {
        EvalConfig {
            test_episodes: self.eval.episodes,
            validation_episodes: self.eval.validation,
            batch: self.eval_batch(),
        }
    }
}
