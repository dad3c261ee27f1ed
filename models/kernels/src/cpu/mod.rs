//! What all kernels for host memory share. No result depends on the number of threads.

pub(crate) mod activation;
pub(crate) mod memory;
pub(crate) mod simd;
