//! From pixels to features.

mod contract;
mod conv;
mod glimpse;
mod timm;

pub use contract::{Encoder, FeatureInfo, Features, STAGES};
pub(crate) use conv::ConvEncoder;
pub use conv::{ConvSpec, conv_multiply_adds, conv_shapes};
pub use glimpse::GlimpseNet;
pub use timm::{TimmArchitecture, TimmEncoder};
