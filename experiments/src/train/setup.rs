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

use super::callback::{Callback, LogRow};
use super::stop::StopFlag;
use crate::config::{CUSTOM_NAME, Config, CustomPart};
use crate::device::{self, DeviceChoice};
use crate::error::{bad_input, require};
use crate::pretrained::{EncoderOptions, PretrainedEncoder};

type EnvFactory = dyn Fn() -> Box<dyn VecEnv> + Send + Sync;

/// An open device, the data folder, a way to stop, and any parts of a program's own.
#[derive(Clone)]
pub struct Setup {
    pub(crate) device: Device,
    pub(crate) choice: DeviceChoice,
    pub(crate) data: Option<PathBuf>,
    pub(crate) world: Option<Arc<dyn World>>,
    pub(crate) env: Option<Arc<EnvFactory>>,
    pub(crate) dataset: Option<Arc<dyn Dataset>>,
    pub(crate) photos: Option<Arc<dyn PhotoSet>>,
    pub(crate) clips: Option<Arc<dyn ClipSource>>,
    pub(crate) optimizer: Option<CustomOptimizer>,
    encoder: Option<PretrainedEncoder>,
    callbacks: Vec<Arc<Mutex<dyn Callback>>>,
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

    /// Gives those of the task `photos`, likewise.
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

    /// Every callback gets the row, and any can end the training.
    pub(crate) fn on_log(&self, row: &LogRow) -> ControlFlow<()> {
        let call = |callback: &Arc<Mutex<dyn Callback>>| {
            callback.lock().unwrap_or_else(PoisonError::into_inner).on_log(row)
        };
        let breaks = self.callbacks.iter().map(call).filter(ControlFlow::is_break).count();
        if breaks > 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub(crate) fn warn_of_unused_parts(&self, config: &Config) {
        let parts = [
            (CustomPart::World, self.world.is_some()),
            (CustomPart::Env, self.env.is_some()),
            (CustomPart::Dataset, self.dataset.is_some()),
            (CustomPart::Photos, self.photos.is_some()),
            (CustomPart::Clips, self.clips.is_some()),
            (CustomPart::Optimizer, self.optimizer.is_some()),
            (CustomPart::Encoder, self.encoder.is_some()),
        ];
        for (part, _) in parts.into_iter().filter(|&(_, is_given)| is_given) {
            if let Some(needed) = config.unmet_need_of(part) {
                let method = format!("Setup::with_{}", format!("{part:?}").to_lowercase());
                tracing::warn!("what `{method}` gave is not used, since that needs {needed}");
            }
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
