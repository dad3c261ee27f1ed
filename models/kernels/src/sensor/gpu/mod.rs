//! The sensors, with a thread for each cell.

pub(crate) mod affine;
pub(crate) mod retina;
