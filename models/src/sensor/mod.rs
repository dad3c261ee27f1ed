//! What an agent sees an image through.

mod affine;
mod boxes;
mod retina;
mod spatiotopic;

pub use affine::AffineSensor;
pub(crate) use boxes::TracedBox;
pub use boxes::{BOX_DIM, BoxTensor};
pub use retina::Retina;

pub use crate::ops::shapes::Pooling;
