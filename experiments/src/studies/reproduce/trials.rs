//! Trains the runs behind a table.

use std::path::Path;

use anyhow::{Result, bail};

use crate::device::DeviceChoice;
use crate::studies::sweep::{self, Launcher, Setting, Sweep};
use crate::train::Setup;

/// Trains what `out` still lacks. `others` names the table's settings that are not trained now.
///
/// A failed trial is an error.
pub(super) fn train_all(
    settings: &[Setting],
    others: &[String],
    seeds: u64,
    out: &Path,
    launcher: &Launcher,
) -> Result<Sweep> {
    let sweep = sweep::run_part(settings, others, seeds, out, launcher)?;
    if let Some(failure) = sweep.failure() {
        bail!(failure);
    }
    Ok(sweep)
}

/// Opens a device on which to test the results.
pub(super) fn test_setup(launcher: &Launcher) -> Result<Setup> {
    // Under Slurm, this machine need not have the device that the trials used.
    let device = if launcher.slurm.is_some() { DeviceChoice::Auto } else { launcher.device };
    Ok(Setup::new(device)?.with_data(launcher.data.clone()).with_stop(launcher.stop.clone()))
}
