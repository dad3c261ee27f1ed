//! A tracker of any number of objects.

use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::Context;
use foveate::{BBox, OnlineTracker, TrackId, TrackResult, ViewChange};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::call::{self, call, lock};
use crate::frame::{Pixels, frame};
use crate::pool::in_pool;

/// The box, the score, whether it is lost, the angle, the status, the id and the shift.
type Row = ([f64; 4], f32, bool, f32, &'static str, u32, (f32, f32));

#[pyclass(frozen)]
pub(crate) struct Tracker {
    model: foveate::Tracker,
    online: Mutex<OnlineTracker>,
}

#[pymethods]
impl Tracker {
    #[new]
    fn new(python: Python, run: PathBuf, best: bool, overrides: Vec<String>, device: &str) -> PyResult<Self> {
        let device = call::device(device)?;
        let open = || {
            foveate::Tracker::open(
                &run,
                call::weights(best),
                &overrides,
                &call::setup_for_single_inputs(device)?,
            )
        };
        let model = call(python, || in_pool(open))?;
        Ok(Self { online: model.start().into(), model })
    }

    /// Starts anew with this object alone.
    fn init(&self, python: Python, pixels: Pixels, xywh: [f64; 4]) -> PyResult<()> {
        let (frame, bbox) = (frame(python, &pixels)?, bbox(xywh)?);
        self.with_online(python, |online| {
            let mut new = self.model.start();
            new.add(&frame, bbox).with_context(|| format!("the box {xywh:?}"))?;
            *online = new;
            Ok(())
        })
    }

    fn add(&self, python: Python, pixels: Pixels, xywh: [f64; 4]) -> PyResult<u32> {
        let (frame, bbox) = (frame(python, &pixels)?, bbox(xywh)?);
        self.with_online(python, |online| {
            Ok(online.add(&frame, bbox).with_context(|| format!("the box {xywh:?}"))?.0)
        })
    }

    fn correct(&self, python: Python, id: u32, pixels: Pixels, xywh: [f64; 4]) -> PyResult<()> {
        let (frame, bbox) = (frame(python, &pixels)?, bbox(xywh)?);
        self.with_online(python, |online| {
            online.correct(TrackId(id), &frame, bbox).with_context(|| format!("the box {xywh:?}"))
        })
    }

    fn remove(&self, python: Python, id: u32) -> PyResult<bool> {
        self.with_online(python, |online| Ok(online.remove(TrackId(id))))
    }

    fn update(&self, python: Python, pixels: Pixels, told: Option<([f32; 2], f32)>) -> PyResult<Vec<Row>> {
        let frame = frame(python, &pixels)?;
        let row = |TrackResult { id, bbox, score, lost, angle, status, shift }| {
            (bbox.values(), score, lost, angle, status.name(), id.0, shift.into())
        };
        self.with_online(python, |online| {
            let results = match told {
                Some((shift, zoom)) => online.update_after(&frame, ViewChange { shift, zoom })?,
                None => online.update(&frame)?,
            };
            Ok(results.into_iter().map(row).collect())
        })
    }

    fn save(&self, python: Python) -> PyResult<Vec<u8>> {
        self.with_online(python, |online| online.save())
    }

    fn restore(&self, python: Python, state: &[u8]) -> PyResult<()> {
        self.with_online(python, |online| self.model.restore(state).map(|restored| *online = restored))
    }
}

impl Tracker {
    fn with_online<T: Send>(
        &self,
        python: Python,
        work: impl FnOnce(&mut OnlineTracker) -> anyhow::Result<T> + Send,
    ) -> PyResult<T> {
        call(python, || {
            let online = &mut *lock(&self.online)?;
            in_pool(|| work(online))
        })
    }
}

pub(crate) fn bbox(xywh: [f64; 4]) -> PyResult<BBox> {
    let refusal = || format!("the box {xywh:?} must be finite, with a width and a height above 0");
    BBox::new(xywh).ok_or_else(|| PyValueError::new_err(refusal()))
}
