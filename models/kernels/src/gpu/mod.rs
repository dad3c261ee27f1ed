//! What all CubeCL kernels share. None has more than 256 threads, and all sum in a fixed order.

pub(crate) mod activation;
pub(crate) mod launch;
pub(crate) mod source_cache;
