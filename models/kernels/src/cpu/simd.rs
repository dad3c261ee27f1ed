//! Runs loops with the widest vector instructions that this CPU has.

/// Runs `work` compiled for this CPU's widest vectors. What it calls must be `#[inline(always)]`.
macro_rules! vectorised {
    ($work:expr) => {
        $crate::cpu::simd::dispatch(
            #[inline(always)]
            || $work,
        )
    };
}
pub(crate) use vectorised;

/// The bound makes the closure a plain `FnOnce`. Any other kind is called through a shim that does not inline.
#[inline(always)]
pub(crate) fn dispatch<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}
