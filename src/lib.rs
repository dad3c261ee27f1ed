//! foveate trains agents that choose where to look, on any GPU or on the CPU.
//!
//! ```no_run
//! use foveate::{Config, DeviceChoice, Run, Setup};
//!
//! let config = Config::load("track", &["env.motion=variable"])?;
//! let result = Run::train("runs/variable".as_ref(), &config, 0, &Setup::new(DeviceChoice::Auto)?)?;
//! println!("{}", result.eval.table());
//! # anyhow::Ok(())
//! ```

#[doc(hidden)]
pub mod cli;

pub use foveate_env::data::video::{ClipSource, Frame};
pub use foveate_env::data::{Dataset, PhotoSet, Split};
pub use foveate_env::games::{Action, ActionSpace, Env, EnvSpec, ObsDtype, StepType, TimeStep};
pub use foveate_env::geometry::{BBox, ViewChange};
pub use foveate_experiments::device::DeviceChoice;
pub use foveate_experiments::inference::{
    Camera, Classification, Classifier, Controller, Detection, Detector, OnlineTracker, Speeds, TrackId,
    TrackResult, TrackStatus, Tracker,
};
pub use foveate_experiments::{
    BatchContext, Callback, Config, Evaluation, HeldOut, LogRow, Metric, Progress, Run, RunResult, Setup,
    Task, Weights, is_bad_input,
};
pub use foveate_models::encoder::Encoder;
pub use foveate_models::optimizers::{CustomOptimizer, UpdateRule};

/// Environments, data and metrics. Nothing here depends on Burn.
pub mod env {
    pub use foveate_env::{DataError, rng};

    /// Generated video clips with true boxes.
    pub mod clips {
        pub use foveate_env::clips::{Clip, ClipGenerator, Frames, SceneConfig, SearchClips, World};
    }

    /// Labelled images and videos.
    pub mod data {
        pub use foveate_env::data::{Dataset, LabelSpace, PhotoSet, Sample, Split};

        /// Frames, and the sources of labelled ones.
        pub mod video {
            pub use foveate_env::data::video::{ClipSource, Frame};
        }
    }

    /// The path of a view that keeps objects framed.
    pub mod framing {
        pub use foveate_env::framing::Zoom;
    }

    /// Environments that react to actions.
    pub mod games {
        pub use foveate_env::games::{
            Action, ActionSpace, Env, EnvSpec, ObsDtype, ReplayBuffer, StepType, TimeStep, VecEnv,
        };
    }

    /// Points, boxes and frame shapes.
    pub mod geometry {
        pub use foveate_env::geometry::{BBox, FrameShape, Point};
    }

    /// Finite problems and the tabular methods.
    pub mod mdp {
        pub use foveate_env::mdp::{LearnConfig, Mdp, Method, Solution};
    }

    /// The scores of trackers.
    pub mod metrics {
        pub use foveate_env::metrics::files::{score_many, score_single};
    }
}

/// Burn modules, losses and optimizers.
pub mod models {
    pub use foveate_models::ops::Kernels;

    /// What turns an image into feature maps.
    pub mod encoder {
        pub use foveate_models::encoder::{Encoder, Features, TimmEncoder};
    }

    /// Whole networks, each with the config that makes it.
    pub mod networks {
        pub use foveate_models::networks::{
            ActorCritic, ActorCriticConfig, Dram, DramConfig, FeedForward, FeedForwardConfig, PhotoNet,
            PhotoNetConfig, Ram, RamConfig, TrackerNet, TrackerNetConfig, VideoNet, VideoNetConfig,
        };
    }

    /// Supervised losses.
    pub mod nn {
        pub use foveate_models::nn::loss;
    }

    /// Fused arithmetic on rows, and the transfer of values to a device and back.
    pub mod ops {
        pub use foveate_models::ops::{RowTracer, Value, upload, values};

        /// The CPU's backends, as Burn's devices.
        pub mod backend {
            pub use foveate_models::ops::backend::{flex, ndarray};
        }
    }

    /// Our own optimizers.
    pub mod optimizers {
        pub use foveate_models::optimizers::{
            CustomOptimizer, Hyperparameters, Norm, OptimizerConfig, Rule, RuleOptimizer, UpdateRule,
        };
    }

    /// The returns and the losses of reinforcement learning.
    pub mod rl {
        pub use foveate_models::rl::{
            clipped_surrogate, discounted_returns, gaussian_log_prob, generalised_advantages, reinforce,
            td_error,
        };
    }

    /// What an agent sees of an image.
    pub mod sensor {
        pub use foveate_models::sensor::{AffineSensor, Pooling, Retina};
    }
}

/// What the commands call.
pub mod experiments {
    pub use foveate_experiments::{EncoderOptions, PretrainedEncoder, export};

    /// Data sets from a video and its tracks.
    pub mod dataset {
        pub use foveate_experiments::dataset::{DatasetOptions, Format, write_dataset};
    }

    /// Trained agents on a user's own frames and files.
    pub mod inference {
        pub use foveate_experiments::inference::{
            Classifier, Controller, DetectOptions, Detector, FollowOptions, OnlineTracker, PredictOptions,
            TrackOptions, Tracker,
        };
    }

    /// The commands that measure optimizers.
    pub mod studies {
        /// Holds an optimizer against Burn's.
        pub mod compare {
            pub use foveate_experiments::studies::compare::{config, run};
        }

        /// Plots all optimizers on one problem.
        pub mod race {
            pub use foveate_experiments::studies::race::{Field, run, run_with};
        }
    }
}

#[cfg(doctest)]
#[doc = concat!(include_str!("../docs/library.md"), include_str!("../docs/optimizers.md"))]
struct Manual;
