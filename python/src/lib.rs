//! The native part of the Python package. Its Python part checks and shapes what comes here.

mod agent;
mod call;
mod camera;
mod classifier;
mod detector;
mod frame;
mod log;
mod pool;
mod tracker;
mod training;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the `foveate` program, and returns its exit status.
#[pyfunction]
#[allow(unsafe_code)]
fn main(python: Python, program: PathBuf, words: Vec<OsString>) -> u8 {
    // SAFETY: only the command's entry point calls this, and it starts no thread that reads the environment.
    python.detach(|| unsafe { foveate::cli::main(&program, words) })
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("GYM_WORKER", foveate_env::games::Gym::WORKER_SCRIPT)?;
    module.add_class::<agent::Agent>()?;
    module.add_class::<camera::Camera>()?;
    module.add_class::<classifier::Classifier>()?;
    module.add_class::<detector::Detector>()?;
    module.add_class::<tracker::Tracker>()?;
    module.add_function(wrap_pyfunction!(training::train, module)?)?;
    module.add_function(wrap_pyfunction!(training::resume, module)?)?;
    module.add_function(wrap_pyfunction!(main, module)?)
}
