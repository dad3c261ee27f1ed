//! A classifier.

use std::path::PathBuf;

use foveate::Classification;
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use crate::call::{self, call};
use crate::frame::frame;
use crate::pool::in_pool;

/// The label, its probability, that of each label, and the glimpses.
type Prediction = (String, f32, Vec<(String, f32)>, Vec<[f64; 4]>);

#[pyclass(frozen)]
pub(crate) struct Classifier(foveate::Classifier);

#[pymethods]
impl Classifier {
    #[new]
    fn new(python: Python, run: PathBuf, best: bool, overrides: Vec<String>, device: &str) -> PyResult<Self> {
        let device = call::device(device)?;
        let open = || {
            foveate::Classifier::open_with(
                &run,
                call::weights(best),
                &overrides,
                &call::setup_for_single_inputs(device)?,
            )
        };
        call(python, || in_pool(open)).map(Self)
    }

    fn predict(&self, python: Python, images: Vec<PyBuffer<u8>>) -> PyResult<Vec<Prediction>> {
        let frames = images.iter().map(|pixels| frame(python, pixels)).collect::<PyResult<Vec<_>>>()?;
        let prediction = |Classification { label, probability, probabilities, glimpses, .. }| {
            (label, probability, probabilities, glimpses.iter().map(|bbox| bbox.values()).collect())
        };
        Ok(call(python, || in_pool(|| self.0.classify(&frames)))?.into_iter().map(prediction).collect())
    }
}
