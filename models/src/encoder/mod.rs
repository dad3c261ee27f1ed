//! From pixels to features.

mod conv;
mod glimpse;

pub(crate) use conv::ConvEncoder;
pub use conv::{ConvSpec, shapes};
pub use glimpse::GlimpseNet;
