//! One tiled kernel, which reads its factors through views.

pub(crate) mod convolution;
pub(crate) mod kernel;
pub(crate) mod matrix;
pub(crate) mod matrix_access;
pub(crate) mod multiply;
