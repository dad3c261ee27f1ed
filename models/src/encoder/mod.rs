//! From pixels to features.

mod conv;
mod glimpse;

pub(crate) use conv::ConvEncoder;
pub use conv::{ConvSpec, conv_shapes};
pub use glimpse::GlimpseNet;
