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
        let grey = std::mem::replace(&mut bytes, vec![0; 3 * height * width]);
        reverse::<1>(&grey, &mut bytes);
    } else if *is_reversed {
        // A row stays in the cache, where a second frame would not.
        bytes.chunks_mut(3 * width).for_each(|row| reverse::<3>(&Vec::from(&*row), row));
    }
    Frame::from_rgb8(width, height, bytes).map_err(|error| PyValueError::new_err(error.to_string()))
}

/// RGB from BGR, or from grey. With the CPU's widest shuffles, that costs what a plain copy does.
fn reverse<const CHANNELS: usize>(source: &[u8], rgb: &mut [u8]) {
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || {
            for (pixel, channels) in
                rgb.as_chunks_mut::<3>().0.iter_mut().zip(source.as_chunks::<CHANNELS>().0)
            {
                pixel[0] = channels[CHANNELS - 1];
                pixel[1] = channels[CHANNELS / 2];
                pixel[2] = channels[0];
            }
        },
    );
}
