//! Published tables beside ours.

pub mod catch;
pub mod cost;
pub mod detection;
pub mod papers;
pub mod scenes;
pub mod tracking;

use std::path::Path;

use anyhow::{Result, bail};

use super::sweep::{self, Launcher, Setting};
use crate::device::DeviceChoice;
use crate::train::Setup;

/// Trains what `out` still lacks, and opens a device on which to test the results.
fn train_all(settings: &[Setting], seeds: u64, out: &Path, launcher: &Launcher) -> Result<Setup> {
    if let Some(failure) = sweep::run(settings, seeds, out, launcher)?.failure() {
        bail!(failure);
    }
    // Under Slurm, this machine need not have the device that the trials used.
    let device = if launcher.slurm.is_some() { DeviceChoice::Auto } else { launcher.device };
    Ok(Setup::new(device)?.with_data(launcher.data.clone()))
}
