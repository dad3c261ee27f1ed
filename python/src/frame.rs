//! From an array to a frame.

use foveate::Frame;
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// Adjacent bytes, `[height, width, 3]` or grey `[height, width]`, and whether their colours are in reverse.
pub(crate) type Pixels = (PyBuffer<u8>, bool);

/// It copies the bytes, since another thread may write to them once the GIL is free.
pub(crate) fn frame(python: Python, (pixels, is_reversed): &Pixels) -> PyResult<Frame> {
    let &[height, width, ..] = pixels.shape() else {
        return Err(PyValueError::new_err("a frame has two or three axes"));
    };
    let mut bytes = pixels.to_vec(python)?;
    if pixels.dimensions() == 2 {
        bytes = Vec::from_iter(bytes.into_iter().map(|grey| [grey; 3])).into_flattened();
    } else if *is_reversed {
        bytes.as_chunks_mut::<3>().0.iter_mut().for_each(|pixel| pixel.swap(0, 2));
    }
    Frame::from_rgb8(width, height, bytes).map_err(|error| PyValueError::new_err(error.to_string()))
}
