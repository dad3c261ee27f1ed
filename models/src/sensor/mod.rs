//! What an agent sees an image through, and the boxes that it looks at.

mod boxes;
mod scene;

pub(crate) use boxes::TracedBox;
pub use boxes::{BOX_DIM, BoxTensor};
pub use scene::SceneRetina;

pub use crate::ops::{AffineSensor, Pooling, Retina};
