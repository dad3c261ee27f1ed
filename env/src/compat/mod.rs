//! The public paths of earlier releases. Nothing else in the workspace uses them.

#![allow(missing_docs)]

pub use crate::data::Augment;

pub mod arcade {
    pub use crate::games::{Arcade, Local, Order};
}

pub mod ball {
    pub use crate::clips::{Ball, Motion};
}

pub mod bandit {
    pub use crate::mdp::bandit::{ARMS, Pulls, reinforce};
}

pub mod boxes {
    pub use crate::geometry::Rect;
    pub use crate::metrics::{mot as many, sot as single};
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
    pub use crate::clips::{Background, Object, Scene, Script, Take};
}

pub mod forage {
    pub use crate::games::forage::{Forage, avoid_walls};
}

pub mod game {
    pub use crate::games::{Coding, Game, Script, Spec, Stage, Step, Still};
}

pub mod gym {
    pub use crate::games::{Gym, GymError, GymOptions};
}

pub mod labelled {
    pub use crate::data::{END, Labelled, MAX_DIGITS, Question, Split, likeliest};
}

pub mod mnist {
    pub use crate::data::mnist::{Images, MIRRORS, Mnist};
}

pub mod picture {
    pub use crate::data::Picture;
}

pub mod pose {
    pub use crate::geometry::Pose;
}

pub mod replay {
    pub use crate::games::{Replay, Transition};
}

pub mod scenes {
    pub use crate::data::{DigitScenes, Layout, Puzzle};
}

pub mod scoring {
    pub use crate::metrics::{Tally, is_hit};
}

pub mod statistics {
    pub use crate::metrics::Summary;
}

pub mod stream {
    pub use crate::rng::{Purpose, Stream, stream};
}

pub mod svhn {
    pub use crate::data::svhn::{SHAPE, Svhn, locate, scene};
}

pub mod tabular {
    pub use crate::mdp::{Edge, Learnt, MAX_STATES, Mdp, Method, NAMES, Practice, Solution, Unsolvable};
}

pub mod video {
    pub use crate::data::video::{Frame, Recorder, Video, Window};
}

pub mod world {
    pub use crate::clips::{Clip, Frames, World};
    pub use crate::geometry::{FrameShape, Point};
}
