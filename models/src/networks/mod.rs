//! Whole networks: they choose a gaze, an action or a label.
//!
//! The names of their fields are the names of saved tensors, and so must stay.

mod actor_critic;
mod anomaly;
mod classifier;
mod contract;
mod detector;
mod dram;
mod evidence;
mod feedforward;
mod filter;
mod photo;
mod pyramid;
mod ram;
mod ram_classifier;
mod ram_policy;
mod tracker;
mod video;

pub use actor_critic::{ActorCritic, ActorCriticConfig};
pub use anomaly::AnomalyNet;
pub use classifier::{ClassifierNet, ClassifierOutput, GlimpsePlan, GlimpseTrace, MapTrace};
pub use contract::{Heads, Obs, Policy};
pub use detector::{Cell, DenseMaps, DetectorNet, DetectorNetConfig, EncodedViews, Target, assign};
pub use dram::{Dram, DramConfig};
pub use evidence::{CELL_STRIDE, EncodedGlances, EvidenceNet, EvidenceNetConfig, cell_channels, cells};
pub use feedforward::{FeedForward, FeedForwardConfig, FullImageNet};
pub use filter::{CorrelationFilterConfig, FilterGeometry};
pub use photo::{EvidencePooling, Glance, GlanceFeatures, GlimpseFeatures, PhotoNet, PhotoNetConfig};
pub use pyramid::PyramidConfig;
pub use ram::{Ram, RamConfig};
pub use tracker::{TrackerNet, TrackerNetConfig, TrackerOutput, TrackerState};
pub use video::{
    CellFeatures, Embedding, FilterSample, Filters, HeadMaps, Peak, PolicyHeads, PolicyInputs, Template,
    TrackingPolicy, TrackingPolicyConfig, VideoNet, VideoNetConfig,
};

pub use crate::ops::{EpisodeBatch, LocationSource};
