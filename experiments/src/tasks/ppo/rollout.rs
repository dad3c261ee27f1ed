//! The steps that a policy has played, and learns from.

use crate::train::Columns;

/// Equally long sequences of steps, one after another. Each field has a row for each step, unless it says otherwise.
#[derive(Clone, Default)]
pub(super) struct Rollout {
    /// 1 where an episode starts.
    pub(super) starts: Vec<f32>,
    /// What the policy took in, and from where.
    pub(super) inputs: Vec<f32>,
    pub(super) gazes: Vec<f32>,
    pub(super) action: Draws,
    pub(super) next_gaze: Draws,
    pub(super) location_stds: Vec<f32>,
    /// The critic's targets.
    pub(super) returns: Vec<f32>,
    /// A row for each sequence: the recurrent state before its first step.
    pub(super) states: Vec<f32>,
}

/// What one head of the policy drew in each step.
#[derive(Clone, Default)]
pub(super) struct Draws<T = Vec<f32>> {
    /// Before clamping.
    pub(super) samples: T,
    pub(super) log_probs: T,
    pub(super) advantages: T,
}

impl Columns for Rollout {
    fn fields(&mut self) -> Vec<(&'static str, &mut Vec<f32>)> {
        vec![
            ("starts", &mut self.starts),
            ("inputs", &mut self.inputs),
            ("gazes", &mut self.gazes),
            ("action.samples", &mut self.action.samples),
            ("action.log_probs", &mut self.action.log_probs),
            ("action.advantages", &mut self.action.advantages),
            ("next_gaze.samples", &mut self.next_gaze.samples),
            ("next_gaze.log_probs", &mut self.next_gaze.log_probs),
            ("next_gaze.advantages", &mut self.next_gaze.advantages),
            ("location_stds", &mut self.location_stds),
            ("returns", &mut self.returns),
            ("states", &mut self.states),
        ]
    }
}
