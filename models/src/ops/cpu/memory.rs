//! Spares passes over memory, and the waits for it.

/// Room for `count` values, without the pass that would zero it.
///
/// # Safety
/// Each value must be written before it is read.
#[allow(unsafe_code, clippy::uninit_vec)]
pub(super) unsafe fn unwritten(count: usize) -> Vec<f32> {
    let mut values = Vec::with_capacity(count);
    // SAFETY: the capacity is there, a float needs no drop, and the caller reads none too early.
    unsafe { values.set_len(count) };
    values
}

/// The floats in a cache line.
pub(super) const LINE: usize = 16;

/// Asks the second-level cache for the line at `values[at]`, which need not exist.
#[inline(always)]
#[allow(unsafe_code, unused_variables)]
pub(super) fn prefetch(values: &[f32], at: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE, and a prefetch reads nothing.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(values.as_ptr().wrapping_add(at).cast());
    }
}
