//! A tracker for real video: it tells an object from its ground in a search region, and draws its box.
//!
//! Two cues condition it on the object. Filters that are fitted online, as in DiMP (Bhat et al. 2019),
//! follow its changing look. Attention to the first frame tells each cell where in the first box it lies,
//! which keeps the box from drifting. A dense head as in FCOS (Tian et al. 2019) reads both.

mod config;
mod features;
mod filter;
mod grid;
mod head;
mod network;
mod policy;
mod template;

pub use config::VideoNetConfig;
pub use features::CellFeatures;
pub use filter::{FilterSample, Filters};
pub use head::{HeadMaps, Peak};
pub use network::{Embedding, VideoNet};
pub use policy::{PolicyHeads, PolicyInputs, TrackingPolicy, TrackingPolicyConfig};
pub use template::Template;
