//! Random number generators keyed by seed, purpose and index.
//!
//! A generator is a pure function of its key. So none needs saving for an exact resume,
//! and drawing for one purpose never disturbs another.

use rand::SeedableRng;

/// The generator behind every random draw.
pub type KeyedRng = rand_chacha::ChaCha8Rng;

/// What a generator is used for. The discriminants are part of every saved run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Weight initialisation.
    Weights = 0,
    /// Training episodes.
    Train = 1,
    /// Validation episodes, which select the best weights.
    Validation = 2,
    /// Test episodes, which give the reported score.
    Test = 3,
    /// The order in which a data set is visited.
    Shuffle = 4,
    /// Sampling from a replay buffer.
    Replay = 5,
    /// The actions of scripted baselines.
    Baseline = 6,
    /// Bootstrap resampling.
    Bootstrap = 7,
    /// The noise of the location policy, and other noise within one update.
    Noise = 8,
}

/// Generator number `index` for `purpose` under `seed`.
pub fn keyed_rng(seed: u64, purpose: Purpose, index: u64) -> KeyedRng {
    let mut key = [0; 32];
    key[..8].copy_from_slice(&seed.to_le_bytes());
    key[8..16].copy_from_slice(&(purpose as u64).to_le_bytes());
    key[16..24].copy_from_slice(&index.to_le_bytes());
    KeyedRng::from_seed(key)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn every_part_of_the_key_matters() {
        let first_draw = |seed, purpose, index| keyed_rng(seed, purpose, index).random::<u64>();
        let reference = first_draw(1, Purpose::Train, 2);
        assert_eq!(reference, first_draw(1, Purpose::Train, 2));
        assert_ne!(reference, first_draw(2, Purpose::Train, 2));
        assert_ne!(reference, first_draw(1, Purpose::Test, 2));
        assert_ne!(reference, first_draw(1, Purpose::Train, 3));
    }
}
