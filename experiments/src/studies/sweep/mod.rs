//! Many runs and their statistics.
//!
//! A trial is an ordinary run folder that a child process continues with `foveate resume`. So a sweep
//! resumes as a run does, and a trial that crashes takes no other with it.

mod local;
mod slurm;
mod summary;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};

pub use summary::{Failure, Sweep, SweepRow};

use crate::config::Config;
use crate::device::DeviceChoice;
use crate::error::{bad_input, require};
use crate::run::Run;

const MAX_TRIALS: usize = 10_000;
/// The file in a trial's folder that takes its process's output.
const LOG: &str = "log.txt";

/// A config to be trained with several seeds.
#[derive(Clone, Debug)]
pub struct Setting {
    /// Also the name of its folder.
    name: String,
    config: Config,
}

impl Setting {
    pub(crate) fn new(name: String, config: Config) -> Self {
        Self { name, config }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn trial(&self, out: &Path, seed: u64) -> PathBuf {
        out.join(&self.name).join(format!("seed-{seed}"))
    }
}

/// How trials are started.
#[derive(Clone, Debug)]
#[non_exhaustive]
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
    /// Runs trials on this machine.
    pub fn new(program: PathBuf, device: DeviceChoice, stop: Arc<AtomicBool>) -> Self {
        Self { program, device, data: None, jobs: None, slurm: None, stop }
    }

    fn stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// The program's arguments, up to the trial's folder.
    fn arguments(&self, device: DeviceChoice) -> Result<Vec<OsString>> {
        let mut arguments = vec!["resume".into(), "--device".into(), device.to_string().into()];
        if let Some(data) = &self.data {
            arguments.extend(["--data".into(), std::path::absolute(data)?.into()]);
        }
        Ok(arguments)
    }
}

/// Every combination of `axes`, each of the form `key=a,b`.
pub fn grid(config: &Config, axes: &[String]) -> Result<Vec<Setting>> {
    let (mut points, mut keys) = (vec![Vec::new()], Vec::new());
    for axis in axes.iter().map(|axis| axis.to_lowercase().replace([' ', '"', '\''], "")) {
        let (key, values) =
            axis.split_once('=').ok_or_else(|| bad_input!("`{axis}` is not of the form key=a,b"))?;
        let mut values: Vec<&str> = values.split(',').filter(|value| !value.is_empty()).collect();
        let mut seen = std::collections::HashSet::new();
        values.retain(|value| seen.insert(*value));
        require!(
            !["env.folder", "train.init"].contains(&key),
            "a grid cannot vary `{key}`: give each folder a sweep of its own"
        );
        require!(!values.is_empty(), "the grid gives `{key}` no value");
        require!(!keys.contains(&key.to_owned()), "the grid has `{key}` twice");
        require!(
            points.len() * values.len() <= MAX_TRIALS,
            "the grid is larger than the limit of {MAX_TRIALS} trials"
        );
        keys.push(key.to_owned());
        let extend = |point: &Vec<String>| {
            values
                .iter()
                .map(|value| [point.clone(), vec![format!("{key}={value}")]].concat())
                .collect::<Vec<_>>()
        };
        points = points.iter().flat_map(extend).collect();
    }
    let name = |point: &[String]| if point.is_empty() { "base".to_owned() } else { point.join(",") };
    points.iter().map(|point| Ok(Setting::new(name(point), config.with(point)?))).collect()
}

/// Trains each setting with the seeds `0..seeds`, but for the trials that `out` already holds finished.
///
/// Writes `sweep.json` and `report.html` into `out`. A failed trial is listed in the result, and is no error.
pub fn run(settings: &[Setting], seeds: u64, out: &Path, launcher: &Launcher) -> Result<Sweep> {
    require!(
        settings.len().saturating_mul(seeds as usize) <= MAX_TRIALS,
        "the sweep is larger than the limit of {MAX_TRIALS} trials"
    );
    let mut pending = Vec::new();
    for (seed, setting) in (0..seeds).flat_map(|seed| settings.iter().map(move |setting| (seed, setting))) {
        let path = std::path::absolute(setting.trial(out, seed))?;
        if !path.join("run.json").exists() {
            Run::create(&path, &setting.config, seed, launcher.device, launcher.data.as_deref())?;
        }
        let run = Run::open(&path)?;
        if let Some((key, held, wanted)) = run.config().differences(&setting.config).first() {
            return Err(bad_input!(
                "{} has `{key}` = {held}, not {wanted}: give this sweep another folder",
                path.display()
            ));
        }
        if run.outcome()?.is_none() {
            pending.push(path);
        }
    }
    tracing::info!("{} of {} trials are left to train", pending.len(), settings.len() as u64 * seeds);
    match &launcher.slurm {
        _ if pending.is_empty() => {}
        Some(options) => slurm::run(&pending, out, options, launcher)?,
        None => local::run(&pending, launcher)?,
    }
    ensure!(!launcher.stopped(), "the sweep stopped: the same command continues it");
    Sweep::gather(settings, seeds, out)
}
