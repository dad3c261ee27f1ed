//! A player of one episode at a time.

use std::path::PathBuf;
use std::sync::Mutex;

use foveate::{Action, BBox, Controller, EnvSpec, ObsDtype, StepType, TimeStep};
use pyo3::prelude::*;

use crate::call::{self, call, lock};
use crate::pool::in_pool;

#[pyclass(frozen)]
pub(crate) struct Agent {
    controller: Mutex<Controller>,
    /// Of an observation: `[C, H, W]`.
    #[pyo3(get)]
    shape: [usize; 3],
    /// Whether its values are floats, and not bytes.
    #[pyo3(get)]
    is_float: bool,
    /// What the Gymnasium worker would make its environment from, as JSON.
    #[pyo3(get)]
    gym_options: Option<String>,
}

#[derive(IntoPyObject)]
enum Choice {
    Discrete(usize),
    Continuous(Vec<f32>),
}

#[pymethods]
impl Agent {
    #[new]
    fn new(python: Python, run: PathBuf, best: bool, device: &str) -> PyResult<Self> {
        let device = call::device(device)?;
        let controller = call(python, || {
            let setup = call::setup_for_single_inputs(device)?;
            in_pool(|| Controller::open(&run, call::weights(best), &setup))
        })?;
        let EnvSpec { obs_shape, obs_dtype, .. } = controller.spec();
        Ok(Self {
            shape: [obs_shape.channels, obs_shape.height, obs_shape.width],
            is_float: obs_dtype == ObsDtype::F32,
            gym_options: controller.gym_options().map(|options| options.to_json().to_string()),
            controller: Mutex::new(controller),
        })
    }

    fn gaze(&self, python: Python) -> PyResult<Vec<[f64; 4]>> {
        call(python, || Ok(lock(&self.controller)?.gaze(0).into_iter().map(BBox::values).collect()))
    }

    fn act(&self, python: Python, observation: &[u8], is_first: bool) -> PyResult<Choice> {
        let step = TimeStep::new(
            observation.to_vec(),
            0.0,
            if is_first { StepType::First } else { StepType::Middle },
        );
        call(python, || {
            let controller = &mut *lock(&self.controller)?;
            match in_pool(|| controller.act(&[step]))?.remove(0) {
                Action::Discrete(index) => Ok(Choice::Discrete(index)),
                Action::Continuous(values) => Ok(Choice::Continuous(values)),
            }
        })
    }
}
