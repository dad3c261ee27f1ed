//! From pixels to features.

mod conv;
mod glimpse;

pub(crate) use conv::Convolutions;
pub use conv::{Filters, shapes};
pub use glimpse::GlimpseNet;
