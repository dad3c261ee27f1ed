//! A classifier.

use std::path::PathBuf;

use foveate::{BBox, Classification};
use pyo3::prelude::*;

use crate::call::{self, call};
use crate::frame::{Pixels, frame};
use crate::pool::in_pool;

/// The label, its probability, that of each label, the glimpses, the evidence, the novelty, and whether it is unknown.
type Prediction =
    (String, f32, Vec<(String, f32)>, Vec<[f64; 4]>, Option<[f64; 4]>, Option<f32>, Option<bool>);

#[pyclass(frozen)]
pub(crate) struct Classifier(foveate::Classifier);

#[pymethods]
impl Classifier {
    #[new]
    fn new(
        python: Python,
        run: PathBuf,
        best: bool,
        overrides: Vec<String>,
        miss_rate: Option<f64>,
        device: &str,
    ) -> PyResult<Self> {
        let device = call::device(device)?;
        let open = || {
            let classifier = foveate::Classifier::open_with(
                &run,
                call::weights(best),
                &overrides,
                &call::setup_for_single_inputs(device)?,
            )?;
            miss_rate.into_iter().try_fold(classifier, foveate::Classifier::with_miss_rate)
        };
        call(python, || in_pool(open)).map(Self)
    }

    fn predict(&self, python: Python, images: Vec<Pixels>) -> PyResult<Vec<Prediction>> {
        let frames = images.iter().map(|pixels| frame(python, pixels)).collect::<PyResult<Vec<_>>>()?;
        let prediction = |Classification {
                              label,
                              probability,
                              probabilities,
                              glimpses,
                              evidence,
                              novelty,
                              unknown,
                              ..
                          }| {
            let glimpses = glimpses.into_iter().map(BBox::values).collect();
            (label, probability, probabilities, glimpses, evidence.map(BBox::values), novelty, unknown)
        };
        Ok(call(python, || in_pool(|| self.0.classify(&frames)))?.into_iter().map(prediction).collect())
    }
}
