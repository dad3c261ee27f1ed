//! The first form of [`ClassifierNet`].

use burn::prelude::*;

pub use crate::policy::GlimpseTrace as Path;
use crate::policy::{ClassifierNet, ClassifierOutput, Dram, GlimpsePlan, LocationSource, Ram};

#[deprecated = "use `policy::FullImageNet`"]
pub type WholeImage = crate::policy::FullImageNet;

#[deprecated = "use `policy::GlimpsePlan`"]
#[derive(Clone, Debug)]
pub struct Glances {
    pub first: Tensor<2>,
    pub cues: Tensor<3>,
    pub free: bool,
}

#[deprecated = "use `policy::ClassifierOutput`"]
#[derive(Clone, Debug)]
pub struct Reading {
    pub logits: Tensor<3>,
    pub path: Option<Path>,
}

#[deprecated = "use `policy::ClassifierNet`"]
pub trait Reader {
    fn read(&self, images: Tensor<4>, glances: &Glances) -> Reading;

    fn cost(&self, steps: usize) -> usize;
}

// A blanket impl would collide with users' own.
macro_rules! impl_reader {
    ($($network:ty),*) => {$(
        impl Reader for $network {
            fn read(&self, images: Tensor<4>, glances: &Glances) -> Reading {
                let Glances { first, cues, free } = glances.clone();
                let locations = if free { LocationSource::Policy(cues) } else { LocationSource::Given(cues) };
                let plan = GlimpsePlan { first_gaze: first, locations, map_noise: None };
                let ClassifierOutput { logits, trace, .. } = self.classify(images, &plan);
                Reading { logits, path: trace }
            }

            fn cost(&self, steps: usize) -> usize {
                self.multiply_adds(steps)
            }
        }
    )*};
}

impl_reader!(Ram, Dram, WholeImage);
