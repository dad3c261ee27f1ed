//! The sizes of DRAM.

use std::num::NonZeroUsize;

use crate::encoder::ConvSpec;
use crate::networks::ram::RamConfig;

/// The sizes of a [`Dram`](super::Dram).
#[derive(Clone, Debug, PartialEq)]
pub struct DramConfig {
    /// The retina, both recurrent layers and the heads. `patch_units` and `gaze_units` have no use.
    pub agent: RamConfig,
    /// The glimpse network's convolutions. They take the retina's scales as channels.
    pub convolutions: Vec<ConvSpec>,
    /// The height and width of the images.
    pub size: [usize; 2],
    /// The context network sees the image this many times smaller. 0 leaves it out.
    pub context: usize,
    /// The context network's convolutions.
    pub context_convolutions: Vec<ConvSpec>,
    /// The glimpses for each symbol, if the first of them is drawn from a priority map. The context network
    /// then gives that map, and no state.
    pub priority_period: Option<NonZeroUsize>,
}

impl DramConfig {
    /// A model for images of `[height, width]`, without convolutions or a context network.
    pub fn new(agent: RamConfig, size: [usize; 2]) -> Self {
        Self {
            agent,
            convolutions: Vec::new(),
            size,
            context: 0,
            context_convolutions: Vec::new(),
            priority_period: None,
        }
    }
}
