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
    let bytes = pixels.to_vec(python)?;
    let bytes = match (pixels.dimensions(), is_reversed) {
        (2, _) => reversed::<1>(&bytes),
        (_, true) => reversed::<3>(&bytes),
        _ => bytes,
    };
    Frame::from_rgb8(width, height, bytes).map_err(|error| PyValueError::new_err(error.to_string()))
}

/// RGB from BGR, or from grey. With the CPU's widest shuffles, that costs what a plain copy does.
fn reversed<const CHANNELS: usize>(source: &[u8]) -> Vec<u8> {
    let mut pixels = vec![[0; 3]; source.len() / CHANNELS];
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || {
            for (pixel, channels) in pixels.iter_mut().zip(source.as_chunks::<CHANNELS>().0) {
                pixel[0] = channels[CHANNELS - 1];
                pixel[1] = channels[CHANNELS / 2];
                pixel[2] = channels[0];
            }
        },
    );
    pixels.into_flattened()
}
