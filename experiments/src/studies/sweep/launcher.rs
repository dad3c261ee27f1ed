//! How the trials of a sweep are started.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use crate::device::DeviceChoice;

/// The file in a trial's folder that takes its process's output.
pub(super) const LOG: &str = "log.txt";

/// How trials are started.
#[derive(Clone, Debug)]
pub struct Launcher {
    /// The `foveate` program.
    pub program: PathBuf,
    /// `Auto` spreads local trials over all GPUs.
    pub device: DeviceChoice,
    /// The folder of data sets.
    pub data: Option<PathBuf>,
    /// Trials at a time. The default is one for each GPU or core, and no limit under Slurm.
    pub jobs: Option<usize>,
    /// If set, trials go to Slurm, with these options for `sbatch`.
    pub slurm: Option<Vec<String>>,
    /// Once it is set, local trials save and stop.
    pub stop: Arc<AtomicBool>,
}

impl Launcher {
    pub(super) fn stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// The program's arguments, up to the trial's folder.
    pub(super) fn arguments(&self, device: DeviceChoice) -> Result<Vec<OsString>> {
        let mut arguments = vec!["resume".into(), "--device".into(), device.to_string().into()];
        if let Some(data) = &self.data {
            arguments.extend(["--data".into(), std::path::absolute(data)?.into()]);
        }
        Ok(arguments)
    }
}
