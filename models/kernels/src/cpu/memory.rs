//! Cache lines, and the waits for them.

/// The floats in a cache line.
pub(crate) const LINE: usize = 16;
/// Sharing out fewer values, which are only copied, gains less than it costs.
pub(crate) const MIN_PARALLEL_VALUES: usize = 1 << 15;

/// The values on one cache line, so that no vector load straddles two.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Line(pub(crate) [f32; LINE]);

/// Asks the second-level cache for the line at `values[at]`, which need not exist.
#[inline(always)]
#[allow(unsafe_code, unused_variables)]
pub(crate) fn prefetch(values: &[f32], at: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE, and a prefetch reads nothing.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(values.as_ptr().wrapping_add(at).cast());
    }
}
