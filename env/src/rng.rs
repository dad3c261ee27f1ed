//! Random streams keyed by seed, purpose and index.
//!
//! A stream is a pure function of its key. So no generator needs saving for an exact resume,
//! and drawing for one purpose never disturbs another.

use rand::SeedableRng;

/// The generator behind every random draw.
pub type KeyedRng = rand_chacha::ChaCha8Rng;

/// What a stream is drawn for. The numbers are part of every saved run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// Initial weights.
    Weights = 0,
    /// Training episodes.
    Train = 1,
    /// Episodes that choose the best weights.
    Validation = 2,
    /// Episodes that give the published score.
    Test = 3,
    /// The order in which a data set is visited.
    Shuffle = 4,
    /// Picks from past experience.
    Replay = 5,
    /// The choices of scripted baselines.
    Baseline = 6,
    /// Bootstrap resamples.
    Bootstrap = 7,
    /// The spread of gazes, and other noise of one update.
    Noise = 8,
}

/// Opens stream number `index` of `purpose` under `seed`.
pub fn keyed_rng(seed: u64, purpose: Purpose, index: u64) -> KeyedRng {
    let mut key = [0; 32];
    for (bytes, word) in key.chunks_mut(8).zip([seed, purpose as u64, index]) {
        bytes.copy_from_slice(&word.to_le_bytes());
    }
    KeyedRng::from_seed(key)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::RngExt;

    #[test]
    fn every_part_of_the_key_matters() {
        let first = |seed, purpose, index| keyed_rng(seed, purpose, index).random::<u64>();
        let base = first(1, Purpose::Train, 2);
        assert_eq!(base, first(1, Purpose::Train, 2));
        assert_ne!(base, first(2, Purpose::Train, 2));
        assert_ne!(base, first(1, Purpose::Test, 2));
        assert_ne!(base, first(1, Purpose::Train, 3));
    }
}
