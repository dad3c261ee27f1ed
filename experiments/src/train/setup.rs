//! What a run needs from the machine and the program around it.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Result, anyhow};
use burn::prelude::Device;
use foveate_env::clips::World;
use foveate_env::games::{Env, SyncVecEnv, VecEnv};

use super::stop::StopFlag;
use crate::device::{self, DeviceChoice};

type EnvFactory = dyn Fn() -> Box<dyn VecEnv> + Send + Sync;

/// An open device, the data folder, and a way to stop.
#[derive(Clone)]
pub struct Setup {
    pub(crate) device: Device,
    pub(crate) choice: DeviceChoice,
    pub(crate) data: Option<PathBuf>,
    pub(crate) world: Option<Arc<dyn World>>,
    pub(crate) env: Option<Arc<EnvFactory>>,
    pub(crate) stop: StopFlag,
}

impl Setup {
    /// Opens a device.
    pub fn new(choice: DeviceChoice) -> Result<Self> {
        let (device, choice) = choice.open()?;
        Ok(Self { device, choice, data: None, world: None, env: None, stop: StopFlag::default() })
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

    /// Once `flag` is set, training saves a checkpoint and returns an error that says so.
    pub fn with_stop(self, flag: Arc<AtomicBool>) -> Self {
        Self { stop: StopFlag(flag), ..self }
    }

    /// The device that was opened; never `Auto`.
    pub fn device(&self) -> DeviceChoice {
        self.choice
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
