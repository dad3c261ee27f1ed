//! The public paths of earlier releases. Nothing else in the workspace uses them.

#![allow(missing_docs)]

pub use crate::ops::backend;
pub use crate::rl as loss;

pub mod optim {
    pub use crate::optimizers::{ModuleOptimizer as Learner, *};
}

pub mod record {
    pub use crate::nn::state_dict::{LoadError as Mismatch, StateDict as Record, flattened, load, save};
}

pub mod agent {
    pub use crate::policy::{Ram as Agent, RamConfig as AgentConfig};
}

pub mod cell {
    pub use crate::nn::{CellKind as Core, RnnState as Memory};
}

pub mod convolution {
    pub use crate::encoder::{ConvSpec as Filters, shapes};
}

pub mod dram {
    pub use crate::policy::{Dram, DramConfig};
}

pub mod episodes {
    pub use crate::ops::{indices, points, values};
    pub use crate::policy::{EpisodeBatch as Episodes, LocationSource as Steering};
}

pub mod feedforward {
    pub use crate::policy::{FeedForward, FeedForwardConfig};
}

pub mod follower {
    pub use crate::policy::{
        TrackerNet as Follower, TrackerNetConfig as FollowerConfig, TrackerOutput as Sight,
        TrackerState as Recall,
    };
}

pub mod glimpse {
    pub use crate::encoder::GlimpseNet;
}

pub mod lens {
    pub use crate::sensor::AffineSensor as Lens;
}

pub mod matcher {
    pub use crate::policy::{CorrelationFilterConfig as MatcherConfig, FilterGeometry as Layout};
}

pub mod poses {
    pub use crate::sensor::{BOX_DIM as POSE, BoxTensor as Poses};
}

pub mod reader {
    pub use crate::policy::{
        ClassifierNet as Reader, ClassifierOutput as Reading, FullImageNet as WholeImage,
        GlimpsePlan as Glances, GlimpseTrace as Path,
    };
}

pub mod retina {
    pub use crate::sensor::{Pooling, Retina};
}
