//! A detector.

use std::path::PathBuf;

use foveate::{BBox, Detection, Tracker};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::call::{self, call};
use crate::frame::{Pixels, frame};
use crate::pool::in_pool;

/// The box, the score and the label.
type Found = ([f64; 4], f32, Option<String>);

#[pyclass(frozen)]
pub(crate) struct Detector(foveate::Detector);

#[pymethods]
impl Detector {
    #[new]
    fn new(
        python: Python,
        run: PathBuf,
        best: bool,
        overrides: Vec<String>,
        device: &str,
        examples: Vec<(Pixels, [f64; 4])>,
        min_score: Option<f32>,
    ) -> PyResult<Self> {
        let (device, weights) = (call::device(device)?, call::weights(best));
        let example = |(pixels, xywh): &(Pixels, [f64; 4])| {
            let no_area = || PyValueError::new_err(format!("the example's box {xywh:?} has no area"));
            Ok((frame(python, pixels)?, BBox::new(*xywh).ok_or_else(no_area)?))
        };
        let examples = examples.iter().map(example).collect::<PyResult<Vec<_>>>()?;
        let open = || {
            let setup = call::setup_for_single_inputs(device)?;
            let detector = match examples.is_empty() {
                true => foveate::Detector::open(&run, weights, &overrides, &setup)?,
                false => {
                    foveate::Detector::like(Tracker::open(&run, weights, &overrides, &setup)?, &examples)?
                }
            };
            min_score.into_iter().try_fold(detector, foveate::Detector::with_min_score)
        };
        call(python, || in_pool(open)).map(Self)
    }

    #[getter]
    fn min_score(&self) -> f32 {
        self.0.min_score()
    }

    fn detect(&self, python: Python, images: Vec<Pixels>) -> PyResult<Vec<Vec<Found>>> {
        let frames = images.iter().map(|pixels| frame(python, pixels)).collect::<PyResult<Vec<_>>>()?;
        let found = |Detection { bbox, score, label }| (bbox.values(), score, label);
        let all = call(python, || in_pool(|| self.0.detect(&frames)))?;
        Ok(all.into_iter().map(|detections| detections.into_iter().map(found).collect()).collect())
    }
}
