//! Widens bytes to floats.

use rayon::prelude::*;

use super::memory::unwritten;
use super::simd::vectorised;

/// Fewer are not worth the core that a game's worker needs.
const CHUNK: usize = 1 << 18;

/// Each byte times `scale`.
#[allow(unsafe_code)]
pub(crate) fn widen(bytes: &[u8], scale: f32) -> Vec<f32> {
    // SAFETY: the chunks cover it.
    let mut values = unsafe { unwritten(bytes.len()) };
    values.par_chunks_mut(CHUNK).zip(bytes.par_chunks(CHUNK)).for_each(|(values, bytes)| {
        vectorised!(for (value, &byte) in values.iter_mut().zip(bytes) {
            *value = f32::from(byte) * scale;
        })
    });
    values
}
