//! Observation and action spaces.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::geometry::{BYTE_SCALE, FrameShape};
use crate::rng::KeyedRng;

/// The element type of an observation's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ObsDtype {
    /// One byte a value, where 255 stands for 1.
    U8,
    /// A little-endian `f32` a value.
    F32,
}

/// The actions that an environment accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ActionSpace {
    /// The integers `0..n`, as Gymnasium's `Discrete(n)`.
    Discrete(usize),
    /// Vectors in `[-1, 1]^dim`, as Gymnasium's `Box(-1, 1, (dim,))`. The environment rescales them.
    Continuous {
        /// The length of an action.
        dim: usize,
    },
}

impl ActionSpace {
    /// The number of actions, if the space is discrete.
    pub fn n(&self) -> Option<usize> {
        match *self {
            Self::Discrete(n) => Some(n),
            Self::Continuous { .. } => None,
        }
    }

    /// What a network puts out for it: a value for each discrete action, or for each dimension.
    pub fn outputs(&self) -> usize {
        let (Self::Discrete(outputs) | Self::Continuous { dim: outputs }) = *self;
        outputs
    }

    /// Draws an action uniformly.
    pub fn sample(&self, rng: &mut KeyedRng) -> Action {
        match *self {
            Self::Discrete(n) => Action::Discrete(rng.random_range(0..n)),
            Self::Continuous { dim } => {
                Action::Continuous((0..dim).map(|_| rng.random_range(-1.0..1.0)).collect())
            }
        }
    }
}

/// An element of an [`ActionSpace`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Action {
    /// An index below the space's `n`.
    Discrete(usize),
    /// `dim` values in `[-1, 1]`.
    Continuous(Vec<f32>),
}

impl Action {
    /// The index, if the action is discrete.
    pub(crate) fn index(&self) -> Option<usize> {
        match *self {
            Self::Discrete(index) => Some(index),
            Self::Continuous(_) => None,
        }
    }
}

/// The observation and action spaces of an environment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EnvSpec {
    /// The shape of an observation. A vector of `n` values is `[1, 1, n]`.
    pub obs_shape: FrameShape,
    /// How an observation is stored.
    pub obs_dtype: ObsDtype,
    /// The valid actions.
    pub action_space: ActionSpace,
}

impl EnvSpec {
    /// A spec of these spaces.
    pub fn new(obs_shape: FrameShape, obs_dtype: ObsDtype, action_space: ActionSpace) -> Self {
        Self { obs_shape, obs_dtype, action_space }
    }

    /// Whether observations have both rows and columns.
    pub fn shows_pictures(&self) -> bool {
        self.obs_shape.height > 1 && self.obs_shape.width > 1
    }

    /// The number of bytes in one observation.
    pub fn obs_bytes(&self) -> usize {
        let bytes_per_value = match self.obs_dtype {
            ObsDtype::U8 => size_of::<u8>(),
            ObsDtype::F32 => size_of::<f32>(),
        };
        self.obs_shape.values() * bytes_per_value
    }

    /// Appends the values of `observation` to `values`. Bytes are scaled to `[0, 1]`.
    pub fn decode(&self, observation: &[u8], values: &mut Vec<f32>) {
        match self.obs_dtype {
            ObsDtype::U8 => values.extend(observation.iter().map(|&byte| f32::from(byte) * BYTE_SCALE)),
            ObsDtype::F32 => {
                let (words, _) = observation.as_chunks();
                values.extend(words.iter().map(|&word| f32::from_le_bytes(word)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAIR: FrameShape = FrameShape { channels: 1, height: 1, width: 2 };

    #[test]
    fn decoding_appends_scaled_bytes_and_unscaled_floats() {
        let bytes = EnvSpec::new(PAIR, ObsDtype::U8, ActionSpace::Discrete(2));
        let floats = EnvSpec::new(PAIR, ObsDtype::F32, ActionSpace::Discrete(2));
        assert_eq!(bytes.obs_bytes(), 2);
        assert_eq!(floats.obs_bytes(), 8);

        let mut values = Vec::new();
        bytes.decode(&[0, 255], &mut values);
        floats.decode([-3.5, 300.0].map(f32::to_le_bytes).as_flattened(), &mut values);
        assert_eq!(values, [0.0, 1.0, -3.5, 300.0]);
    }

    #[test]
    fn only_a_discrete_space_has_a_number_of_actions() {
        assert_eq!(ActionSpace::Discrete(3).n(), Some(3));
        assert_eq!(ActionSpace::Continuous { dim: 3 }.n(), None);
    }
}
