//! Opens the device that a command asks for.

use std::io::IsTerminal;

use anyhow::Result;
use foveate_experiments::Setup;
use foveate_experiments::device::{self, Work};

use super::gpu;
use super::options::Global;

pub fn setup(global: &Global) -> Result<Setup> {
    open(global.device, global)
}

pub fn setup_for(estimate: impl FnOnce() -> Work, global: &Global) -> Result<Setup> {
    open(global.device.for_work(estimate), global)
}

fn open(choice: device::DeviceChoice, global: &Global) -> Result<Setup> {
    let setup = gpu::open(choice)?.with_data(global.data.clone()).with_force(global.force);
    if !matches!(setup.device(), device::DeviceChoice::Wgpu(_)) {
        super::threads::keep_awake()?;
    }
    Ok(if std::io::stderr().is_terminal() { setup.with_progress(super::progress::bar()) } else { setup })
}
