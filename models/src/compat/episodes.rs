//! The first form of [`EpisodeBatch`].

use burn::prelude::*;

pub use crate::ops::{indices, points, values};
use crate::policy::{EpisodeBatch, LocationSource, Ram};

#[deprecated = "use `policy::LocationSource`"]
#[derive(Clone, Debug)]
pub enum Steering {
    Free(Tensor<2>),
    Given(Tensor<2>),
}

#[deprecated = "use `policy::EpisodeBatch`"]
#[derive(Clone, Debug)]
pub struct Episodes {
    pub images: Tensor<4>,
    pub picks: Vec<u32>,
    pub lengths: Vec<usize>,
    pub first_gaze: Tensor<2>,
    pub steering: Steering,
}

impl Episodes {
    pub fn starts(&self) -> Vec<usize> {
        self.to_batch().starts()
    }

    fn to_batch(&self) -> EpisodeBatch {
        EpisodeBatch {
            images: self.images.clone(),
            image_indices: self.picks.clone(),
            lengths: self.lengths.clone(),
            first_gaze: self.first_gaze.clone(),
            locations: match self.steering.clone() {
                Steering::Free(noise) => LocationSource::Policy(noise),
                Steering::Given(gazes) => LocationSource::Given(gazes),
            },
        }
    }
}

impl Ram {
    #[deprecated = "use `forward`"]
    pub fn unroll(&self, episodes: &Episodes) -> Tensor<2> {
        self.forward(&episodes.to_batch())
    }
}
