//! Calls into the library: without the GIL, and with its errors as Python's.

use std::sync::{Mutex, MutexGuard};

use anyhow::{Result, anyhow};
use foveate::{DeviceChoice, Setup, Weights, is_bad_input};
use foveate_experiments::device::Work;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pub(crate) fn call<T: Send>(python: Python, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    crate::log::forward_to_python();
    python.detach(work).map_err(|error| match error.downcast::<PyErr>() {
        Ok(error) => error,
        Err(error) if is_bad_input(&error) => PyValueError::new_err(format!("{error:#}")),
        Err(error) => PyRuntimeError::new_err(format!("{error:#}")),
    })
}

/// Threads that share an object take turns. Wait for it without the GIL, which its holder may need.
pub(crate) fn lock<T>(object: &Mutex<T>) -> Result<MutexGuard<'_, T>> {
    object.lock().map_err(|_| anyhow!("an earlier call failed midway, so this object is of no more use"))
}

pub(crate) fn device(name: &str) -> PyResult<DeviceChoice> {
    name.parse().map_err(|cause| PyValueError::new_err(format!("`device` is {name:?}: {cause}")))
}

/// Frames, images and steps come one at a time, in unknown numbers. So `auto` cannot tell that a GPU would pay.
pub(crate) fn setup_for_single_inputs(device: DeviceChoice) -> Result<Setup> {
    Setup::new(device.for_work(Work::default))
}

pub(crate) fn weights(best: bool) -> Weights {
    if best { Weights::Best } else { Weights::Last }
}
