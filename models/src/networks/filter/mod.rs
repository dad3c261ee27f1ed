//! A discriminative correlation filter, which conditions a tracker on the patch that it was first shown.
//!
//! The filter is fitted to respond with 1 on the object and 0 around it. The fit is differentiable, so
//! the encoder learns features for which a few steps of it suffice, as in CFNet (Valmadre et al. 2017)
//! and DiMP (Bhat et al. 2019).

mod config;
mod maps;
mod network;
mod solver;

pub use config::{CorrelationFilterConfig, FilterGeometry};
pub(crate) use network::{CorrelationFilter, FeatureSource, FilterState};
