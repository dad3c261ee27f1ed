//! The public paths of earlier releases. Nothing else in the workspace uses them.

#![allow(missing_docs)]

pub use crate::nn::state_dict as record;
pub use crate::ops::backend;
pub use crate::{optimizers as optim, rl as loss};

pub mod agent {
    pub use crate::policy::{Agent, AgentConfig};
}

pub mod cell {
    pub use crate::nn::{Core, Memory};
}

pub mod convolution {
    pub use crate::encoder::{Filters, shapes};
}

pub mod dram {
    pub use crate::policy::{Dram, DramConfig};
}

pub mod episodes {
    pub use crate::ops::{indices, points, values};
    pub use crate::policy::{Episodes, Steering};
}

pub mod feedforward {
    pub use crate::policy::{FeedForward, FeedForwardConfig};
}

pub mod follower {
    pub use crate::policy::{Follower, FollowerConfig, Recall, Sight};
}

pub mod glimpse {
    pub use crate::encoder::GlimpseNet;
}

pub mod lens {
    pub use crate::sensor::Lens;
}

pub mod matcher {
    pub use crate::policy::{Layout, MatcherConfig};
}

pub mod poses {
    pub use crate::sensor::{POSE, Poses};
}

pub mod reader {
    pub use crate::policy::{Glances, Path, Reader, Reading, WholeImage};
}

pub mod retina {
    pub use crate::sensor::{Pooling, Retina};
}
