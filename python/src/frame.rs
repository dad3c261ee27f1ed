//! From an array to a frame.

use foveate::Frame;
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// It copies `[height, width, 3]` bytes, since another thread may write to them once the GIL is free.
pub(crate) fn frame(python: Python, pixels: &PyBuffer<u8>) -> PyResult<Frame> {
    let &[height, width, _] = pixels.shape() else {
        return Err(PyValueError::new_err("a frame has three axes"));
    };
    Frame::from_rgb8(width, height, pixels.to_vec(python)?)
        .map_err(|error| PyValueError::new_err(error.to_string()))
}
