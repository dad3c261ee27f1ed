//! The network that classifies photographs: a glance at the whole, then glimpses (Wang et al. 2020, GFNet).

mod config;
mod evidence;
mod network;

pub use config::PhotoNetConfig;
pub use evidence::EvidencePooling;
pub use network::{Glance, GlanceFeatures, GlimpseFeatures, PhotoNet};
