//! The public paths of earlier releases. Nothing else in the workspace uses them.

#![allow(missing_docs)]

pub use crate::data::Augment;

pub mod arcade {
    pub use crate::games::{EnvCommand as Order, SyncVecEnv as Local, VecEnv as Arcade};
}

pub mod ball {
    pub use crate::clips::{Ball, Motion};
}

pub mod bandit {
    pub use crate::mdp::bandit::{ARMS, BanditResult as Pulls, reinforce};
}

pub mod boxes {
    pub use crate::geometry::BBox as Rect;

    pub mod many {
        pub use crate::metrics::mot::{FrameBoxes as Frame, MotMetrics as Scores, pair_up, score};
    }

    pub mod single {
        pub use crate::metrics::sot::{SotMetrics as Scores, score};
    }
}

pub mod catch {
    pub use crate::games::catch::{ACTIONS, Catch, MOVES, SHAPE, baselines, chase, chase_frame};
}

pub mod exploration {
    pub use crate::games::{Exploration, draw};
}

pub mod folder {
    pub use crate::data::folder::{ImageFolder, centred};
}

pub mod footage {
    pub use crate::clips::{
        Background, ClipGenerator as Scene, LabelledClip as Take, Object, SceneConfig as Script,
    };
}

pub mod forage {
    pub use crate::games::forage::{Forage, avoid_walls};
}

pub mod game {
    pub use crate::games::{
        Env as Game, EnvSpec as Spec, ObsDtype as Coding, RenderFrame as Still, ScriptedPolicy as Script,
        StepType as Stage, TimeStep as Step,
    };
}

pub mod gym {
    pub use crate::games::{Gym, GymError, GymOptions};
}

pub mod labelled {
    pub use crate::data::{
        Dataset as Labelled, END, LabelSpace as Question, MAX_DIGITS, Split, argmax as likeliest,
    };
}

pub mod mnist {
    pub use crate::data::mnist::{Images, MIRRORS, Mnist};
}

pub mod picture {
    pub use crate::data::Picture;
}

pub mod pose {
    pub use crate::geometry::RotatedBox as Pose;
}

pub mod replay {
    pub use crate::games::{ReplayBuffer as Replay, Transition};
}

pub mod scenes {
    pub use crate::data::{DigitConfig as Layout, DigitScenes, DigitTask as Puzzle};
}

pub mod scoring {
    pub use crate::metrics::{HitStats as Tally, is_hit};
}

pub mod statistics {
    pub use crate::metrics::Summary;
}

pub mod stream {
    pub use crate::rng::{KeyedRng as Stream, Purpose, keyed_rng as stream};
}

pub mod svhn {
    pub use crate::data::svhn::{SHAPE, Svhn, locate, scene};
}

pub mod tabular {
    pub use crate::mdp::{
        Edge, LearnConfig as Practice, LearnResult as Learnt, MAX_STATES, Mdp, Method, NAMES, Solution,
        Unsolvable,
    };
}

pub mod video {
    pub use crate::data::video::{Crop as Window, Frame, Video, VideoWriter as Recorder};
}

pub mod world {
    pub use crate::clips::{Clip, Frames, World};
    pub use crate::geometry::{FrameShape, Point};
}
