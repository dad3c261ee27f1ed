//! The steps that a policy has played, and learns from.

use anyhow::{Context, Result};
use foveate_models::nn::state_dict::StateDict;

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

impl Rollout {
    /// The names are those of a checkpoint's tensors.
    fn fields(&mut self) -> [(&'static str, &mut Vec<f32>); 12] {
        [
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

    pub(super) fn concat(parts: Vec<Self>) -> Self {
        let mut whole = Self::default();
        for mut part in parts {
            whole
                .fields()
                .into_iter()
                .zip(part.fields())
                .for_each(|((_, whole), (_, part))| whole.append(part));
        }
        whole
    }

    /// Cuts it into `count` equal parts, and keeps the `chosen` ones.
    pub(super) fn select(&mut self, chosen: &[usize], count: usize) -> Self {
        let mut selection = Self::default();
        for ((_, selection), (_, all)) in selection.fields().into_iter().zip(self.fields()) {
            let size = all.len() / count;
            selection.reserve(chosen.len() * size);
            chosen.iter().for_each(|part| selection.extend_from_slice(&all[part * size..][..size]));
        }
        selection
    }

    pub(super) fn save(mut self) -> StateDict {
        self.fields().into_iter().map(|(name, values)| (name.to_owned(), values.as_slice().into())).collect()
    }

    pub(super) fn restore(mut saved: StateDict) -> Result<Self> {
        let mut rollout = Self::default();
        for (name, values) in rollout.fields() {
            *values =
                saved.remove(name).with_context(|| format!("its rollout has no `{name}`"))?.iter().collect();
        }
        Ok(rollout)
    }
}
