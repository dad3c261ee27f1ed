//! The public paths of earlier releases. Nothing else in the workspace uses them.
//!
//! A renamed struct is a deprecated alias. A renamed enum is a re-export, which cannot warn,
//! because `use` cannot import variants through an alias.

#![allow(missing_docs, deprecated)]

pub mod arcade;
pub mod game;
pub mod labelled;
mod methods;
#[cfg(test)]
mod tests;

pub use crate::data::Augment;

pub mod ball {
    pub use crate::clips::{Ball, Motion};
}

pub mod bandit {
    pub use crate::mdp::bandit::{ARMS, reinforce};

    #[deprecated(note = "use `mdp::bandit::BanditResult`")]
    pub type Pulls = crate::mdp::bandit::BanditResult;
}

pub mod boxes {
    #[deprecated(note = "use `geometry::BBox`")]
    pub type Rect = crate::geometry::BBox;

    pub mod many {
        use crate::geometry::RotatedBox;
        use crate::metrics::mot;
        pub use crate::metrics::mot::score;

        #[deprecated(note = "use `metrics::mot::FrameBoxes`")]
        pub type Frame = mot::FrameBoxes;
        #[deprecated(note = "use `metrics::mot::MotMetrics`")]
        pub type Scores = mot::MotMetrics;

        #[deprecated(note = "use `metrics::mot::match_tracks`")]
        pub fn pair_up(found: &[Vec<RotatedBox>], truths: &[Vec<RotatedBox>]) -> Vec<usize> {
            mot::match_tracks(found, truths)
        }
    }

    pub mod single {
        pub use crate::metrics::sot::score;

        #[deprecated(note = "use `metrics::sot::SotMetrics`")]
        pub type Scores = crate::metrics::sot::SotMetrics;
    }
}

pub mod catch {
    pub use crate::games::catch::{ACTIONS, Catch, MOVES, SHAPE, baselines, chase, chase_frame};
}

pub mod exploration {
    pub use crate::games::Exploration;
    use crate::rng::KeyedRng;

    #[deprecated(note = "use `games::sample_categorical`")]
    pub fn draw(chances: impl Iterator<Item = f64>, rng: &mut KeyedRng) -> usize {
        crate::games::sample_categorical(chances, rng)
    }
}

pub mod folder {
    pub use crate::data::folder::{ImageFolder, centred};
}

pub mod footage {
    pub use crate::clips::{Background, Object};

    #[deprecated(note = "use `clips::ClipGenerator`")]
    pub type Scene = crate::clips::ClipGenerator;
    #[deprecated(note = "use `clips::SceneConfig`")]
    pub type Script = crate::clips::SceneConfig;
    #[deprecated(note = "use `clips::LabelledClip`")]
    pub type Take = crate::clips::LabelledClip;
}

pub mod forage {
    pub use crate::games::forage::{Forage, avoid_walls};
}

pub mod gym {
    pub use crate::games::{Gym, GymError, GymOptions};
}

pub mod mnist {
    pub use crate::data::mnist::{Images, MIRRORS, Mnist};
}

pub mod picture {
    pub use crate::data::Picture;
}

pub mod pose {
    #[deprecated(note = "use `geometry::RotatedBox`")]
    pub type Pose = crate::geometry::RotatedBox;
}

pub mod replay {
    pub use crate::games::Transition;

    #[deprecated(note = "use `games::ReplayBuffer`")]
    pub type Replay = crate::games::ReplayBuffer;
}

pub mod scenes {
    pub use crate::data::{DigitScenes, DigitTask as Puzzle};

    #[deprecated(note = "use `data::DigitConfig`")]
    pub type Layout = crate::data::DigitConfig;
}

pub mod scoring {
    pub use crate::metrics::is_hit;

    #[deprecated(note = "use `metrics::HitStats`")]
    pub type Tally = crate::metrics::HitStats;
}

pub mod statistics {
    pub use crate::metrics::Summary;
}

pub mod stream {
    pub use crate::rng::Purpose;

    #[deprecated(note = "use `rng::KeyedRng`")]
    pub type Stream = crate::rng::KeyedRng;

    #[deprecated(note = "use `rng::keyed_rng`")]
    pub fn stream(seed: u64, purpose: Purpose, index: u64) -> Stream {
        crate::rng::keyed_rng(seed, purpose, index)
    }
}

pub mod svhn {
    use crate::data::Picture;
    pub use crate::data::svhn::{SHAPE, Svhn, locate};

    #[deprecated(note = "use `data::svhn::preprocess`")]
    pub fn scene(picture: &Picture) -> Vec<f32> {
        crate::data::svhn::preprocess(picture)
    }
}

pub mod tabular {
    pub use crate::mdp::{Edge, MAX_STATES, Mdp, Method, NAMES, Solution, Unsolvable};

    #[deprecated(note = "use `mdp::LearnResult`")]
    pub type Learnt = crate::mdp::LearnResult;
    #[deprecated(note = "use `mdp::LearnConfig`")]
    pub type Practice = crate::mdp::LearnConfig;
}

pub mod video {
    pub use crate::data::video::{Frame, Video};

    #[deprecated(note = "use `data::video::VideoWriter`")]
    pub type Recorder = crate::data::video::VideoWriter;
    #[deprecated(note = "use `data::video::Crop`")]
    pub type Window = crate::data::video::Crop;
}

pub mod world {
    pub use crate::clips::{Clip, Frames, World};
    pub use crate::geometry::{FrameShape, Point};
}
