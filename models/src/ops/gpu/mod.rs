//! CubeCL kernels. A workgroup plays whole episodes, so their length adds no launches.

// `#[cube]` code is traced, not run: it has no iterators, and its branches must stay as written.
#![allow(
    clippy::needless_range_loop,
    clippy::collapsible_if,
    clippy::too_many_arguments,
    clippy::manual_div_ceil
)]

mod launch;
pub(super) mod optimizer;
pub(super) mod ram;
mod ram_backward;
mod ram_config;
mod ram_forward;
mod retina;
