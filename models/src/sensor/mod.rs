//! What an agent sees an image through.

mod affine;
mod boxes;
mod retina;

pub use affine::Lens;
pub(crate) use boxes::shifts;
pub use boxes::{POSE, Poses};
pub use retina::{Pooling, Retina};
