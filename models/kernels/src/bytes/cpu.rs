//! Widens bytes to floats.

use rayon::prelude::*;

use crate::cpu::simd::vectorised;

/// A whole number of grey or RGB pixels, and of vectors.
const RUN: usize = 3 << 7;
/// Fewer are not worth the core that a game's worker needs.
const MIN_RUNS: usize = 1 << 9;

/// Each byte times the gain of its channel, less the offset. The `C` channels take turns.
pub(crate) fn widen<const C: usize>(bytes: &[u8], gains: [f32; C], offsets: [f32; C]) -> Vec<f32> {
    const { assert!(RUN.is_multiple_of(C)) };
    let [gains, offsets] = [gains, offsets].map(|own| std::array::from_fn::<_, RUN, _>(|at| own[at % C]));
    let mut values = vec![0.0; bytes.len()];
    values.par_chunks_mut(RUN).zip(bytes.par_chunks(RUN)).with_min_len(MIN_RUNS).for_each(
        |(values, bytes)| {
            vectorised!(for (((value, &byte), gain), offset) in
                values.iter_mut().zip(bytes).zip(&gains).zip(&offsets)
            {
                *value = f32::from(byte) * gain - offset;
            })
        },
    );
    values
}
