//! Runs trials as child processes.

use std::fs::OpenOptions;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};

use super::launcher::{LOG, Launcher};
use crate::device::{DeviceChoice, preferred_gpus};

pub(super) fn run(trials: &[PathBuf], launcher: &Launcher) -> Result<()> {
    let cores = std::thread::available_parallelism()?.get();
    let gpus = if launcher.device == DeviceChoice::Auto { preferred_gpus() } else { Vec::new() };
    let (devices, usual_jobs) = match launcher.device {
        _ if gpus.len() > 1 => (gpus.iter().map(|&number| DeviceChoice::Wgpu(number)).collect(), gpus.len()),
        choice => match choice.open()?.1 {
            gpu @ DeviceChoice::Wgpu(_) => (vec![gpu], 1),
            cpu => (vec![cpu], cores),
        },
    };
    let jobs = launcher.jobs.unwrap_or(usual_jobs).clamp(1, trials.len());
    let threads = (cores / jobs).max(1);

    let mut slots: Vec<Option<(Child, &PathBuf)>> = (0..jobs).map(|_| None).collect();
    let mut waiting = trials.iter();
    let mut ended = 0;
    loop {
        for (slot, &device) in slots.iter_mut().zip(devices.iter().cycle()) {
            if let Some((child, trial)) = slot {
                if launcher.stopped() {
                    child.stdin = None;
                }
                let Some(status) = child.try_wait()? else { continue };
                ended += 1;
                let verdict = if status.success() { "finished" } else { "did not finish" };
                tracing::info!("trial {ended} of {} {verdict}: {}", trials.len(), trial.display());
            }
            let next = waiting.next().filter(|_| !launcher.stopped());
            *slot = next
                .map(|trial| anyhow::Ok((start(trial, device, threads, launcher)?, trial)))
                .transpose()?;
        }
        if slots.iter().all(Option::is_none) {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The child saves and stops when its stdin closes, so it does not outlive even a killed sweep.
fn start(trial: &Path, device: DeviceChoice, threads: usize, launcher: &Launcher) -> Result<Child> {
    let log = trial.join(LOG);
    let log = OpenOptions::new()
        .create(true)
        .append(true)
        .open(&log)
        .with_context(|| format!("cannot write {}", log.display()))?;
    let mut command = Command::new(&launcher.program);
    command
        .args(launcher.arguments(device)?)
        .arg(trial)
        .arg("--watch-stdin")
        .env("RAYON_NUM_THREADS", threads.to_string());
    command.stdin(Stdio::piped()).stdout(log.try_clone()?).stderr(log);
    command.spawn().with_context(|| format!("cannot start {}", launcher.program.display()))
}
