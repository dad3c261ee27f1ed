//! The steps that a tracker has played, with what the truth says of them.

use foveate_env::rng::KeyedRng;
use rand::RngExt;

use crate::tracker::POLICY;
use crate::train::Columns;

/// Episodes of one length, one after another. Each field has a row for each step.
#[derive(Clone, Default)]
pub(super) struct Rollout {
    /// What the policy saw, and what the critic is told.
    pub(super) cues: Vec<f32>,
    pub(super) context: Vec<f32>,
    pub(super) offered: Vec<f32>,
    pub(super) hints: Vec<f32>,
    /// What each look cost.
    pub(super) prices: Vec<f32>,

    /// The option to follow.
    pub(super) best: Vec<f32>,
    /// For each option: how far it is on the object, and how far it deserves trust, from 0 to 1.
    pub(super) on_object: Vec<f32>,
    pub(super) trustworthy: Vec<f32>,
    /// How the pulls move the best option's edges, and where the true edges lie from them, in the true box's sides.
    pub(super) pulls: Vec<f32>,
    pub(super) errors: Vec<f32>,
    /// For each look, how far it would have found the object in the next frame.
    pub(super) finds: Vec<f32>,
    pub(super) whereabouts: Vec<f32>,

    /// The option, the trust and the look that were taken, and the log-probability of each.
    pub(super) actions: Vec<f32>,
    pub(super) log_probs: Vec<f32>,
    pub(super) advantages: Vec<f32>,
    pub(super) returns: Vec<f32>,
}

impl Rollout {
    /// Adds an offset of up to `most` to each cue, which lasts through an episode of so many `steps`.
    pub(super) fn offset_cues(&mut self, most: f32, steps: usize, rng: &mut KeyedRng) {
        let options = steps * POLICY.options;
        for (cues, offered) in self.cues.chunks_mut(options * POLICY.cues).zip(self.offered.chunks(options)) {
            let offsets = [(); POLICY.cues].map(|()| most * rng.random_range(-1.0..1.0));
            for (cues, offered) in cues.chunks_mut(POLICY.cues).zip(offered) {
                cues.iter_mut().zip(offsets).for_each(|(cue, offset)| *cue += offered * offset);
            }
        }
    }
}

impl Columns for Rollout {
    fn fields(&mut self) -> Vec<(&'static str, &mut Vec<f32>)> {
        vec![
            ("cues", &mut self.cues),
            ("context", &mut self.context),
            ("offered", &mut self.offered),
            ("hints", &mut self.hints),
            ("prices", &mut self.prices),
            ("best", &mut self.best),
            ("on_object", &mut self.on_object),
            ("trustworthy", &mut self.trustworthy),
            ("pulls", &mut self.pulls),
            ("errors", &mut self.errors),
            ("finds", &mut self.finds),
            ("whereabouts", &mut self.whereabouts),
            ("actions", &mut self.actions),
            ("log_probs", &mut self.log_probs),
            ("advantages", &mut self.advantages),
            ("returns", &mut self.returns),
        ]
    }
}
