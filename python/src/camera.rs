//! The controller of a pan-tilt-zoom head.

use std::path::PathBuf;
use std::sync::Mutex;

use foveate::{Speeds, TrackId, TrackResult};
use pyo3::prelude::*;

use crate::call::{self, call, lock};
use crate::pool::in_pool;
use crate::tracker::bbox;

#[pyclass(frozen)]
pub(crate) struct Camera(Mutex<foveate::Camera>);

#[pymethods]
impl Camera {
    #[new]
    fn new(python: Python, run: PathBuf, best: bool, device: &str) -> PyResult<Self> {
        let device = call::device(device)?;
        call(python, || {
            let setup = call::setup_for_single_inputs(device)?;
            Ok(Self(in_pool(|| foveate::Camera::open(&run, call::weights(best), &setup))?.into()))
        })
    }

    fn act(
        &self,
        python: Python,
        xywh: [f64; 4],
        lost: bool,
        shift: [f32; 2],
        size: [usize; 2],
    ) -> PyResult<[f32; 3]> {
        let result = TrackResult { lost, shift, ..TrackResult::given(TrackId(1), bbox(xywh)?) };
        call(python, || {
            let camera = &mut *lock(&self.0)?;
            let Speeds { pan, tilt, zoom } = in_pool(|| camera.act(&result, size))?;
            Ok([pan, tilt, zoom])
        })
    }

    fn reset(&self, python: Python) -> PyResult<()> {
        call(python, || lock(&self.0).map(|mut camera| camera.reset()))
    }
}
