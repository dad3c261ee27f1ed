//! Chooses an image's glimpses from the scores of its glance.

use foveate_env::data::argmax;
use foveate_env::geometry::BBox;
use foveate_env::rng::KeyedRng;
use rand::RngExt;
use rand_distr::Gumbel;

use super::photo::Photo;
use crate::tasks::photos::config::PhotoConfig;

/// Inhibition of return: what a glimpse takes from the logits of the gazes that it covers.
const INHIBITION: f32 = 100.0;
/// What it takes from all gazes of its size, so that each size has its turn before one has another.
/// Otherwise wide glimpses, which are quicker to memorise, crowd out the close ones, which generalise better.
const HABITUATION: f32 = 100.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum GazePolicy {
    Greedy,
    Sampled,
    /// It ignores the glance, but does not look twice at one place either.
    Random,
}

pub(super) struct Glimpse {
    /// Its index among the policy's logits.
    pub(super) action: usize,
    /// The index of its size.
    pub(super) size: usize,
    pub(super) bbox: BBox,
    /// What was added to the logits when it was chosen.
    pub(super) inhibition: Vec<f32>,
}

/// All the glimpses that `photo` may get, in their order.
pub(super) fn choose(
    config: &PhotoConfig,
    photo: &Photo,
    logits: &[f32],
    policy: GazePolicy,
    rng: &mut KeyedRng,
) -> Vec<Glimpse> {
    // The maxima of logits with Gumbel noise are samples without replacement (Kool et al. 2019).
    let gumbel = Gumbel::new(0.0, 1.0).expect("the scale is positive");
    let score = |&logit: &f32| match policy {
        GazePolicy::Greedy => logit,
        GazePolicy::Sampled => logit + rng.sample(gumbel),
        GazePolicy::Random => rng.random(),
    };
    let scores = Vec::from_iter(logits.iter().map(score));

    let network = &config.gfnet.network;
    let grid = network.grid();
    let centre = |cell: usize| {
        let fraction = |index: usize| ((index * network.gaze_stride) as f64 + 0.5) / network.glance as f64;
        [photo.locate(0, fraction(cell % grid)), photo.locate(1, fraction(cell / grid))]
    };
    let mut inhibition = vec![0.0; scores.len()];
    let next_glimpse = |_| {
        let action = argmax(&Vec::from_iter(scores.iter().zip(&inhibition).map(|(a, b)| a + b)));
        let size = action % network.sizes;
        let bbox = photo.square(centre(action / network.sizes), config.glimpse_sizes[size]);
        let glimpse = Glimpse { action, size, bbox, inhibition: inhibition.clone() };
        // A glimpse of another size may still go there, and look closer.
        for cell in 0..grid * grid {
            let covered = f32::from(bbox.contains(centre(cell)));
            inhibition[cell * network.sizes + size] -= HABITUATION + covered * INHIBITION;
        }
        glimpse
    };
    (0..config.glimpses).map(next_glimpse).collect()
}

#[cfg(test)]
mod tests {
    use foveate_env::data::video::Frame;
    use foveate_env::rng::{Purpose, keyed_rng};

    use super::*;
    use crate::config::Config;

    /// On an image of 200×50, with a grid of 4×4 and two sizes.
    fn chosen(logits: &[f32], policy: GazePolicy, seed: u64) -> Vec<Glimpse> {
        let keys = ["model.kind=gfnet", "env.canvas=32", "env.glimpses=3", "model.glimpse_sizes=[0.6, 0.1]"];
        let config = Config::load("photos", &keys).unwrap().task::<PhotoConfig>().unwrap().clone();
        let photo = Photo::new(Frame::from_rgb8(200, 50, vec![0; 30_000]).unwrap());
        choose(&config, &photo, logits, policy, &mut keyed_rng(seed, Purpose::Test, 0))
    }

    #[test]
    fn glimpses_stay_in_the_image_take_turns_in_size_and_do_not_return() {
        let mut logits = [0.0; 32];
        // Column 1 of rows 1 and 2, widely; then row 1 closely; then column 3 of row 0, widely.
        for (action, logit) in [(10, 9.0), (18, 8.0), (11, 6.0), (6, 7.0)] {
            logits[action] = logit;
        }
        let boxes = chosen(&logits, GazePolicy::Greedy, 0).into_iter().map(|glimpse| glimpse.bbox.values());
        let expected = [[23.125, 0.0, 60.0, 50.0], [48.125, 8.28125, 10.0, 10.0], [123.125, 0.0, 60.0, 50.0]];
        assert_eq!(Vec::from_iter(boxes), expected);
    }

    #[test]
    fn samples_follow_the_softmax() {
        let mut logits = [0.0; 32];
        logits[5] = 31_f32.ln();
        let count = |policy| (0..2000).filter(|&seed| chosen(&logits, policy, seed)[0].action == 5).count();
        assert!((930..1070).contains(&count(GazePolicy::Sampled)));
        assert!((35..95).contains(&count(GazePolicy::Random)));
    }
}
