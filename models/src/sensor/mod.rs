//! What an agent sees an image through, and the boxes that it looks at.

mod boxes;

pub(crate) use boxes::TracedBox;
pub use boxes::{BOX_DIM, BoxTensor};

pub use crate::ops::{AffineSensor, Pooling, Retina};
