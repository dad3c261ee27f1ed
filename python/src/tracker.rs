//! A tracker of one object.

use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::Context;
use foveate::{BBox, OnlineTracker, TrackResult};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::call::{self, call, lock};
use crate::frame::frame;
use crate::pool::in_pool;

#[pyclass(frozen)]
pub(crate) struct Tracker {
    model: foveate::Tracker,
    online: Mutex<Option<OnlineTracker>>,
}

#[pymethods]
impl Tracker {
    #[new]
    fn new(python: Python, run: PathBuf, best: bool, overrides: Vec<String>, device: &str) -> PyResult<Self> {
        let device = call::device(device)?;
        let model = call(python, || {
            in_pool(|| {
                foveate::Tracker::open(
                    &run,
                    call::weights(best),
                    &overrides,
                    &call::setup_for_single_inputs(device)?,
                )
            })
        })?;
        Ok(Self { model, online: Mutex::default() })
    }

    fn init(&self, python: Python, pixels: PyBuffer<u8>, xywh: [f64; 4]) -> PyResult<()> {
        let frame = frame(python, &pixels)?;
        let bbox = BBox::new(xywh).ok_or_else(|| {
            PyValueError::new_err(format!(
                "the box {xywh:?} must be finite, with a width and a height above 0"
            ))
        })?;
        call(python, || {
            let mut online = self.model.start();
            in_pool(|| online.add(&frame, bbox)).with_context(|| format!("the box {xywh:?}"))?;
            *lock(&self.online)? = Some(online);
            Ok(())
        })
    }

    /// The box, the score, whether it is lost, the angle and the status.
    fn update(
        &self,
        python: Python,
        pixels: PyBuffer<u8>,
    ) -> PyResult<([f64; 4], f32, bool, f32, &'static str)> {
        let frame = frame(python, &pixels)?;
        call(python, || {
            let mut online = lock(&self.online)?;
            let online =
                online.as_mut().ok_or_else(|| PyValueError::new_err("call `init` before `update`"))?;
            let TrackResult { bbox, score, lost, angle, status, .. } = in_pool(|| online.update(&frame))?[0];
            Ok((bbox.values(), score, lost, angle, status.name()))
        })
    }
}
