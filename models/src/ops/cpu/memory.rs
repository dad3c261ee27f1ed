//! Spares passes over memory, and the waits for it.

/// Room for `count` values, without the pass that would zero it.
///
/// # Safety
/// Each value must be written before it is read.
#[allow(unsafe_code, clippy::uninit_vec)]
pub(super) unsafe fn unwritten<T: bytemuck::Pod>(count: usize) -> Vec<T> {
    let mut values = Vec::with_capacity(count);
    // SAFETY: the capacity is there, plain data needs no drop, and the caller reads none too early.
    unsafe { values.set_len(count) };
    values
}

/// The floats in a cache line.
pub(super) const LINE: usize = 16;
/// Sharing out fewer values, which are only copied, gains less than it costs.
pub(super) const MIN_PARALLEL_VALUES: usize = 1 << 15;

/// The values on one cache line, so that no vector load straddles two.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(super) struct Line(pub(super) [f32; LINE]);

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
