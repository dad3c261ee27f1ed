//! An episode under way, as far as an agent may know it.

use std::collections::VecDeque;

use foveate_env::games::{EnvSpec, ObsDtype, StepType, TimeStep};

#[derive(Clone, Default)]
pub(crate) struct Episode {
    /// The last observations, oldest first. The episode's first one fills the places before it.
    frames: VecDeque<Vec<u8>>,
    pub(crate) total_reward: f64,
    /// The actions so far.
    pub(crate) length: usize,
}

impl Episode {
    pub(crate) fn push(&mut self, step: &TimeStep, frame_stack: usize) {
        if step.step_type == StepType::First || self.frames.is_empty() {
            *self = Self::default();
        } else {
            self.frames.pop_front();
            self.length += 1;
        }
        self.frames.resize(frame_stack, step.observation.clone());
        self.total_reward += f64::from(step.reward);
    }

    pub(crate) fn is_at_start(&self) -> bool {
        self.length == 0
    }

    /// Oldest first.
    pub(crate) fn stack(&self) -> impl Iterator<Item = &[u8]> {
        self.frames.iter().map(Vec::as_slice)
    }

    /// The newest.
    pub(crate) fn observation(&self) -> &[u8] {
        self.frames.back().expect("the episode has begun")
    }
}

/// Replaces each older frame of a stack by `gain` times its change to the next. What stands still then vanishes from it.
pub(crate) fn take_differences(stack: &mut [f32], frame_size: usize, gain: f32) {
    let mut frames = stack.chunks_mut(frame_size).peekable();
    while let (Some(frame), Some(next)) = (frames.next(), frames.peek()) {
        frame.iter_mut().zip(next.iter()).for_each(|(value, next)| *value = gain * (next - *value));
    }
}

/// Says what is wrong with a step that a user's code made, if anything is.
pub(crate) fn require_valid(step: &TimeStep, spec: EnvSpec) -> Result<(), String> {
    let [actual, expected] = [step.observation.len(), spec.obs_bytes()];
    if actual != expected {
        return Err(format!("an observation has {actual} bytes, and its `EnvSpec` says {expected}"));
    }
    let floats = if spec.obs_dtype == ObsDtype::F32 { step.observation.as_chunks().0 } else { &[] };
    let is_finite =
        step.reward.is_finite() && floats.iter().all(|&word| f32::from_le_bytes(word).is_finite());
    if is_finite { Ok(()) } else { Err("a reward or an observation is not finite".to_owned()) }
}
