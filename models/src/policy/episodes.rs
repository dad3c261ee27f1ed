//! A batch of episodes, ready to be played on the device.

use burn::prelude::*;

/// Where the agent looks after each step. Both hold `[rows, 2]`.
#[derive(Clone, Debug)]
pub enum LocationSource {
    /// At its own mean gaze plus this noise.
    Free(Tensor<2>),
    /// At these gazes, whatever it would choose.
    Given(Tensor<2>),
}

/// Episodes of any lengths. Each step is a *row*; the rows of an episode are consecutive.
#[derive(Clone, Debug)]
pub struct EpisodeBatch {
    /// The pictures: `[count, channels, height, width]`.
    pub images: Tensor<4>,
    /// The picture that each row sees.
    pub picks: Vec<u32>,
    /// The number of rows of each episode, at least 1.
    pub lengths: Vec<usize>,
    /// The gaze of each episode's first row: `[episodes, 2]`.
    pub first_gaze: Tensor<2>,
    /// The gazes that follow. They are clamped to `[-1, 1]²`.
    pub steering: LocationSource,
}

impl EpisodeBatch {
    /// The first row of each episode, and then the number of rows.
    pub fn starts(&self) -> Vec<usize> {
        let ends = self.lengths.iter().scan(0, |end, length| {
            *end += length;
            Some(*end)
        });
        std::iter::once(0).chain(ends).collect()
    }

    /// The steering's values, and whether they are noise.
    pub(crate) fn cues(&self) -> (Tensor<2>, bool) {
        match &self.steering {
            LocationSource::Free(noise) => (noise.clone(), true),
            LocationSource::Given(gazes) => (gazes.clone(), false),
        }
    }

    /// Kernels index by these numbers, so they are checked before any kernel runs.
    pub(crate) fn assert_consistent(&self) {
        let (rows, count) = (self.picks.len(), self.images.dims()[0]);
        assert!(rows > 0 && !self.lengths.contains(&0), "every episode needs a step");
        assert_eq!(self.lengths.iter().sum::<usize>(), rows, "one pick for each row");
        assert!(self.picks.iter().all(|&pick| (pick as usize) < count), "picks index the images");
        assert_eq!(self.first_gaze.dims(), [self.lengths.len(), 2], "one first gaze for each episode");
        assert_eq!(self.cues().0.dims(), [rows, 2], "one steering value for each row");
    }
}
