//! Training that Ctrl-C can stop.

use std::panic::resume_unwind;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use foveate::{Config, DeviceChoice, Run, RunResult, Setup};
use pyo3::prelude::*;

use crate::call::{self, call};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

#[pyfunction]
pub(crate) fn train(
    python: Python,
    config: &str,
    out: PathBuf,
    seed: u64,
    overrides: Vec<String>,
    device: &str,
    data: Option<PathBuf>,
) -> PyResult<String> {
    let config = call(python, || Config::load(config, &overrides))?;
    let device = call::device(device)?;
    interruptibly(python, |stop| Run::train(&out, &config, seed, &setup(device, &config, data, stop)?))
}

#[pyfunction]
pub(crate) fn resume(
    python: Python,
    run: PathBuf,
    overrides: Vec<String>,
    device: &str,
    data: Option<PathBuf>,
) -> PyResult<String> {
    let device = call::device(device)?;
    interruptibly(python, |stop| {
        let run = Run::open(&run)?;
        let setup = setup(device, run.config(), data, stop)?;
        run.resume(&overrides, &setup)
    })
}

fn setup(
    device: DeviceChoice,
    config: &Config,
    data: Option<PathBuf>,
    stop: Arc<AtomicBool>,
) -> Result<Setup> {
    Ok(Setup::new(device.for_work(|| config.training_work()))?.with_data(data).with_stop(stop))
}

/// The result as JSON. Python handles signals only on its main thread, so that one watches while others work.
fn interruptibly(
    python: Python,
    work: impl FnOnce(Arc<AtomicBool>) -> Result<RunResult> + Send,
) -> PyResult<String> {
    let stop = Arc::new(AtomicBool::new(false));
    call(python, || {
        // A pool of its own, since a training would keep a thread of the shared one from trackers and classifiers.
        let pool = rayon::ThreadPoolBuilder::new().build()?;
        std::thread::scope(|scope| {
            let worker = scope.spawn(|| pool.install(|| work(stop.clone())));
            let mut interruption = None;
            while !worker.is_finished() {
                std::thread::sleep(SIGNAL_INTERVAL);
                if let Err(error) = Python::attach(|python| python.check_signals()) {
                    stop.store(true, Ordering::Relaxed);
                    interruption = Some(error);
                }
            }
            let result = worker.join().unwrap_or_else(|panic| resume_unwind(panic));
            let Some(interruption) = interruption else { return Ok(serde_json::to_string(&result?)?) };
            // It says what was saved.
            result.err().inspect(|error| tracing::warn!("{error:#}"));
            Err(interruption.into())
        })
    })
}
