//! The public paths of earlier releases. Nothing else in the workspace uses them.

#![allow(missing_docs, deprecated)]

pub mod episodes;
pub mod follower;
pub mod reader;

pub use crate::ops::backend;

pub mod agent {
    #[deprecated = "use `policy::Ram`"]
    pub type Agent = crate::policy::Ram;
    #[deprecated = "use `policy::RamConfig`"]
    pub type AgentConfig = crate::policy::RamConfig;
}

pub mod cell {
    use burn::prelude::Device;

    pub use crate::nn::{CellKind as Core, RnnState as Memory};

    impl Memory {
        #[deprecated = "use `zeros`"]
        pub fn blank(batch: usize, hidden: usize, device: &Device) -> Self {
            Self::zeros(batch, hidden, device)
        }
    }
}

pub mod convolution {
    pub use crate::encoder::{ConvSpec as Filters, conv_shapes as shapes};
}

pub mod dram {
    pub use crate::policy::{Dram, DramConfig};
}

pub mod feedforward {
    pub use crate::policy::{FeedForward, FeedForwardConfig};
}

pub mod glimpse {
    pub use crate::encoder::GlimpseNet;
}

pub mod lens {
    #[deprecated = "use `sensor::AffineSensor`"]
    pub type Lens = crate::sensor::AffineSensor;
}

pub mod loss {
    use burn::prelude::Tensor;

    pub use crate::nn::loss::{cross_entropy, distance, huber};
    pub use crate::rl::{
        boundary_penalty as straying, discounted_returns as returns, gaussian_log_prob as log_density,
        hit_reward as hits, inhibition_of_return as crowding, reinforce, td_error as q_learning,
        truncated_importance,
    };

    /// The λ-return of each step (Sutton 1988), where episodes are equally long and rewarded only at their end.
    ///
    /// # Shapes
    /// - values, output: `[B, T]`
    /// - reward: `[B, 1]`
    #[deprecated = "use `rl::generalised_advantages`"]
    pub fn lambda_returns(values: Tensor<2>, reward: Tensor<2>, lambda: f32) -> Tensor<2> {
        let [batch, steps] = values.dims();
        let targets = Tensor::cat(vec![values.clone().narrow(1, 1, steps - 1), reward], 1);
        let td_errors = targets - values.clone();
        let advantages = returns(td_errors.reshape([-1, 1]), &vec![steps; batch], lambda);
        values + advantages.reshape([batch, steps])
    }
}

pub mod matcher {
    #[deprecated = "use `policy::FilterGeometry`"]
    pub type Layout = crate::policy::FilterGeometry;
    #[deprecated = "use `policy::CorrelationFilterConfig`"]
    pub type MatcherConfig = crate::policy::CorrelationFilterConfig;
}

pub mod optim {
    use crate::nn::state_dict::{LoadError, StateDict};
    pub use crate::optimizers::{
        Convention, Gradient, InvalidOption, NonFinite, OptimizerConfig, Rule, RuleOptimizer, RuleState,
        Schedule,
    };

    #[deprecated = "use `optimizers::ModuleOptimizer`"]
    pub type Learner = crate::optimizers::ModuleOptimizer;

    impl Learner {
        #[deprecated = "use `state_dict`, whose keys are the parameters' names"]
        pub fn save(&self) -> StateDict {
            self.state_by_index()
        }

        #[deprecated = "use `load_state_dict`, whose keys are the parameters' names"]
        pub fn load(&mut self, record: StateDict) -> Result<(), LoadError> {
            self.load_state_by_index(record)
        }
    }
}

pub mod poses {
    use burn::prelude::Tensor;

    pub use crate::sensor::BOX_DIM as POSE;

    #[deprecated = "use `sensor::BoxTensor`"]
    pub type Poses = crate::sensor::BoxTensor;

    impl Poses {
        #[deprecated = "use `apply_deltas`"]
        pub fn moved(&self, moves: Tensor<2>, unit: f32) -> Self {
            self.apply_deltas(moves, unit)
        }

        #[deprecated = "use `deltas_to`"]
        pub fn towards(&self, targets: &Self, unit: f32) -> Tensor<2> {
            self.deltas_to(targets, unit)
        }
    }
}

pub mod record {
    pub use crate::nn::state_dict::{StateDict as Record, flattened, load, save};

    #[deprecated = "use `nn::state_dict::LoadError`"]
    pub type Mismatch = crate::nn::state_dict::LoadError;
}

pub mod retina {
    pub use crate::sensor::{Pooling, Retina};
}
