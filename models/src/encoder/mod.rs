//! From pixels to features.

mod conv;
mod glimpse;
mod timm;

pub(crate) use conv::ConvEncoder;
pub use conv::{ConvSpec, conv_shapes};
pub use glimpse::GlimpseNet;
pub use timm::{FeatureInfo, Features, TimmArchitecture, TimmEncoder};
