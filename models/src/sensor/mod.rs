//! What an agent sees an image through.

mod affine;
mod boxes;
mod retina;

pub use affine::AffineSensor;
pub(crate) use boxes::shifts;
pub use boxes::{BOX_DIM, BoxTensor};
pub use retina::{Pooling, Retina};
