//! What a run needs from the machine and the program around it.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, anyhow};
use burn::prelude::{Device, Module};
use foveate_env::clips::World;
use foveate_env::data::video::ClipSource;
use foveate_env::data::{Dataset, EncoderRecord, PhotoSet};
use foveate_env::games::{Env, SyncVecEnv, VecEnv};
use foveate_models::encoder::Encoder;
use foveate_models::optimizers::CustomOptimizer;

use super::callback::{Callback, LogRow, Progress};
use super::config::{CustomPart, TrainerConfig};
use super::experiment::Experiment;
use super::stop::StopFlag;
use crate::device::{self, DeviceChoice};
use crate::error::{bad_input, require};
use crate::keys::entries::CUSTOM_NAME;
use crate::pretrained::{EncoderOptions, PretrainedEncoder};

type EnvFactory = dyn Fn() -> Box<dyn VecEnv> + Send + Sync;
type TaskFactory = dyn Fn(&TrainerConfig, u64, &Setup) -> Result<Box<dyn Experiment>> + Send + Sync;
type ProgressObserver = dyn Fn(Progress) + Send + Sync;

/// An open device, the data folder, a way to stop, and any parts of a program's own.
#[derive(Clone)]
pub struct Setup {
    pub(crate) device: Device,
    pub(crate) choice: DeviceChoice,
    pub(crate) data: Option<PathBuf>,
    pub(crate) task: Option<Arc<TaskFactory>>,
    pub(crate) world: Option<Arc<dyn World>>,
    pub(crate) env: Option<Arc<EnvFactory>>,
    pub(crate) dataset: Option<Arc<dyn Dataset>>,
    pub(crate) photos: Option<Arc<dyn PhotoSet>>,
    pub(crate) clips: Option<Arc<dyn ClipSource>>,
    pub(crate) optimizer: Option<CustomOptimizer>,
    encoder: Option<PretrainedEncoder>,
    callbacks: Vec<Arc<Mutex<dyn Callback>>>,
    pub(crate) progress: Option<Arc<ProgressObserver>>,
    pub(crate) stop: StopFlag,
    pub(crate) force: bool,
}

impl Setup {
    /// Opens a device.
    pub fn new(choice: DeviceChoice) -> Result<Self> {
        let (device, choice) = choice.open()?;
        Ok(Self {
            device,
            choice,
            data: None,
            task: None,
            progress: None,
            world: None,
            env: None,
            dataset: None,
            photos: None,
            clips: None,
            optimizer: None,
            encoder: None,
            callbacks: Vec::new(),
            stop: StopFlag::default(),
            force: false,
        })
    }

    /// Reads data sets from `folder`. Without one, they are downloaded to the user's cache.
    pub fn with_data(self, folder: Option<PathBuf>) -> Self {
        Self { data: folder, ..self }
    }

    /// Gives the world that a config with `task = "custom"` trains in.
    pub fn with_world(self, world: impl World + 'static) -> Self {
        Self { world: Some(Arc::new(world)), ..self }
    }

    /// Gives the game that a config with `env.game = "custom"` plays. Each instance is a clone of `env`.
    pub fn with_env(self, env: impl Env + Clone + Send + Sync + 'static) -> Self {
        Self { env: Some(Arc::new(move || Box::new(SyncVecEnv::new(env.clone())))), ..self }
    }

    /// Gives the images of the task `images`, in place of `env.folder`.
    pub fn with_dataset(self, dataset: impl Dataset + 'static) -> Self {
        Self { dataset: Some(Arc::new(dataset)), ..self }
    }

    /// Gives the images of the task `photos`, in place of `env.folder`.
    pub fn with_photos(self, photos: impl PhotoSet + 'static) -> Self {
        Self { photos: Some(Arc::new(photos)), ..self }
    }

    /// Gives the videos of the task `video`, in place of `env.videos`.
    pub fn with_clips(self, clips: impl ClipSource + 'static) -> Self {
        Self { clips: Some(Arc::new(clips)), ..self }
    }

    /// Gives the optimizer of a config with `optimizer.rule = "custom"`. It also joins `race` and `compare`.
    pub fn with_optimizer(self, optimizer: CustomOptimizer) -> Self {
        Self { optimizer: Some(optimizer), ..self }
    }

    /// Gives the encoder of a config with `model.encoder = "custom"`. It stays frozen, and a run records its checksum.
    pub fn with_encoder(self, encoder: impl Encoder + Module + 'static) -> Self {
        Self { encoder: Some(PretrainedEncoder::custom(encoder, &self.device)), ..self }
    }

    /// Adds a callback to any that it has.
    pub fn with_callback(mut self, callback: impl Callback + 'static) -> Self {
        self.callbacks.push(Arc::new(Mutex::new(callback)));
        self
    }

    /// Tells `observer` of each update and each tracked frame. Without one, a training logs its validations.
    pub fn with_progress(self, observer: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(observer)), ..self }
    }

    /// Once `flag` is set, training saves a checkpoint and returns an error that says so.
    pub fn with_stop(self, flag: Arc<AtomicBool>) -> Self {
        Self { stop: StopFlag(flag), ..self }
    }

    /// With `force`, an output may replace a video or a picture that foveate did not write.
    pub fn with_force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// The device that was opened; never `Auto`.
    pub fn device(&self) -> DeviceChoice {
        self.choice
    }

    /// The open device, for tensors of your own.
    pub fn burn_device(&self) -> &Device {
        &self.device
    }

    pub(crate) fn report(&self, progress: Progress) {
        self.progress.iter().for_each(|observer| observer(progress));
    }

    pub(crate) fn report_frames(&self, done: u64, total: Option<u64>) {
        self.report(Progress { unit: "frames", done, total, note: "" });
    }

    /// Every callback gets the row, and any can end the training.
    pub(crate) fn on_log(&self, row: &LogRow) -> ControlFlow<()> {
        let call = |callback: &Arc<Mutex<dyn Callback>>| {
            callback.lock().unwrap_or_else(PoisonError::into_inner).on_log(row)
        };
        let breaks = self.callbacks.iter().map(call).filter(ControlFlow::is_break).count();
        if breaks > 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub(crate) fn warn_of_unused_parts(&self, config: &TrainerConfig) {
        let parts = [
            (CustomPart::Task, self.task.is_some(), "the task `own`"),
            (CustomPart::World, self.world.is_some(), "the task `custom`"),
            (CustomPart::Env, self.env.is_some(), "`env.game=custom` and no `env.gym`"),
            (CustomPart::Dataset, self.dataset.is_some(), "the task `images` and no `env.folder`"),
            (CustomPart::Photos, self.photos.is_some(), "the task `photos` and no `env.folder`"),
            (CustomPart::Clips, self.clips.is_some(), "the task `video` and no `env.videos`"),
            (CustomPart::Optimizer, self.optimizer.is_some(), "`optimizer.rule=custom`"),
            (CustomPart::Encoder, self.encoder.is_some(), "`model.encoder=custom`"),
        ];
        for (part, _, need) in
            parts.into_iter().filter(|(part, is_given, _)| *is_given && !config.parts.contains(part))
        {
            tracing::warn!(
                "what `Setup::with_{}` gave is not used, since that needs {need}",
                format!("{part:?}").to_lowercase()
            );
        }
    }

    /// Opens `model.encoder`, which must be the one that a run has `recorded`. A new record is filled in.
    pub(crate) fn open_encoder(
        &self,
        source: &str,
        mut options: EncoderOptions,
        recorded: &mut Option<EncoderRecord>,
    ) -> Result<PretrainedEncoder> {
        options.revision = recorded.as_ref().and_then(|known| known.revision.clone());
        options.is_recorded = recorded.is_some();
        let opened = match &self.encoder {
            _ if source != CUSTOM_NAME => PretrainedEncoder::open(source, &options, &self.device),
            Some(custom) => custom.clone().checked(&options, &self.device),
            None => {
                Err(bad_input!("it is custom, which needs a program that gives one to `Setup::with_encoder`"))
            }
        };
        let opened = opened.context("`model.encoder`")?;
        let EncoderRecord { sha256, .. } = recorded.get_or_insert_with(|| opened.record.clone());
        require!(
            *sha256 == opened.record.sha256,
            "`model.encoder`: {source} has the SHA-256 {}, but this run was trained with weights of {sha256}",
            opened.record.sha256
        );
        Ok(opened)
    }

    /// Runs `work`. If a GPU is lost or runs out of memory, the error ends with `advice`.
    pub(crate) fn catch_device_failure<T>(
        &self,
        work: impl FnOnce() -> Result<T>,
        advice: impl FnOnce() -> String,
    ) -> Result<T> {
        if !matches!(self.choice, DeviceChoice::Wgpu(_)) {
            return work();
        }
        device::catch_failure(work).map_err(|error| anyhow!("{error}. {}", advice()))?
    }
}
