//! Experience replay (Lin 1992; Mnih et al. 2015) that stores each frame once, and stacks frames on reading.

use std::ops::Range;
use std::sync::Arc;

use rand::RngExt;

use super::env::{StepType, TimeStep};
use crate::rng::KeyedRng;

// A slot is a frame's bytes and then its metadata, little-endian. Checkpoints hold this layout.
/// The `f32` reward that came with the frame.
const REWARD: Range<usize> = 0..4;
/// The `u16` action that was chosen in the frame.
const ACTION: Range<usize> = 4..6;
/// The frame's [`StepType`].
const STEP_TYPE: usize = 6;
const METADATA_BYTES: usize = 7;

/// One step of experience. [`ReplayBuffer::stack`] gives the observations at `t` and `next`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transition {
    /// The index of the frame before the action.
    pub t: u64,
    /// The action.
    pub a_t: usize,
    /// Its reward.
    pub r_t: f32,
    /// The index of the frame after the action.
    pub next: u64,
    /// The action chosen in that frame, as SARSA needs it.
    pub a_next: usize,
    /// Whether the episode terminated at `next`. Truncation does not count.
    pub terminal: bool,
}

/// A ring buffer of the frames of a vector environment.
///
/// Frames are indexed in the order of arrival, so frame `t` is followed in its episode by `t + num_envs`.
#[derive(Debug)]
pub struct ReplayBuffer {
    /// The slots. Shared only while a checkpoint is written, since cloning could double a run's memory.
    bytes: Arc<Vec<u8>>,
    frame_bytes: usize,
    num_envs: u64,
    /// The number of frames in an observation.
    frame_stack: u64,
    /// In frames.
    capacity: u64,
    /// The number of frames ever added, which is the index of the next.
    num_added: u64,
}

impl ReplayBuffer {
    /// The number of bytes that `frames` frames need.
    pub fn footprint(frames: usize, frame_bytes: usize) -> usize {
        frames.saturating_mul(frame_bytes + METADATA_BYTES)
    }

    /// An empty buffer for the last `capacity` frames, or `None` if the memory cannot be reserved.
    ///
    /// The memory is touched only as the buffer fills.
    pub fn new(capacity: usize, frame_bytes: usize, num_envs: usize, frame_stack: usize) -> Option<Self> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(Self::footprint(capacity, frame_bytes)).ok()?;
        Some(Self {
            bytes: Arc::new(bytes),
            frame_bytes,
            num_envs: num_envs as u64,
            frame_stack: frame_stack as u64,
            capacity: capacity as u64,
            num_added: 0,
        })
    }

    /// The number of stored frames.
    pub fn len(&self) -> usize {
        self.num_added.min(self.capacity) as usize
    }

    /// Whether no frame is stored.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Adds one time step of each environment, and returns the indices of their frames.
    ///
    /// # Panics
    /// If there are not `num_envs` steps, or an observation has the wrong size.
    pub fn add(&mut self, steps: &[TimeStep]) -> Range<u64> {
        assert_eq!(steps.len() as u64, self.num_envs, "a round has a step of each copy");
        let first = self.num_added;
        for step in steps {
            let slot_end = self.slot_range(self.num_added).end;
            if self.bytes.len() < slot_end {
                Arc::make_mut(&mut self.bytes).resize(slot_end, 0);
            }
            let (frame, metadata) = self.slot_mut(self.num_added);
            frame.copy_from_slice(&step.observation);
            metadata[REWARD].copy_from_slice(&step.reward.to_le_bytes());
            metadata[STEP_TYPE] = step.step_type as u8;
            self.num_added += 1;
        }
        first..self.num_added
    }

    /// Stores the action that was chosen in frame `t`.
    pub fn set_action(&mut self, t: u64, action: u16) {
        let (_, metadata) = self.slot_mut(t);
        metadata[ACTION].copy_from_slice(&action.to_le_bytes());
    }

    /// The frame stack that ends with frame `t`, oldest first. It is padded with the episode's first frame.
    pub fn stack(&self, t: u64) -> impl Iterator<Item = &[u8]> {
        self.stack_indices(t).map(|t| self.frame(t))
    }

    /// The indices of that stack's frames.
    pub fn stack_indices(&self, t: u64) -> impl Iterator<Item = u64> {
        let earlier = move |lag: u64| t - lag * self.num_envs;
        let oldest_lag = self.frame_stack - 1;
        let episode_start = (0..oldest_lag).find(|&lag| self.step_type(earlier(lag)) == StepType::First);
        let max_lag = episode_start.unwrap_or(oldest_lag);
        (0..self.frame_stack).rev().map(move |lag| earlier(lag.min(max_lag)))
    }

    /// The indices of the stored frames.
    pub fn indices(&self) -> Range<u64> {
        self.num_added.saturating_sub(self.capacity)..self.num_added
    }

    /// Frame `t`, which must be stored.
    pub fn frame(&self, t: u64) -> &[u8] {
        &self.bytes[self.slot_range(t)][..self.frame_bytes]
    }

    /// All transitions, newest first.
    pub fn newest(&self) -> impl Iterator<Item = Transition> {
        self.valid_indices().rev().filter_map(|t| self.transition(t))
    }

    /// Samples a transition uniformly.
    ///
    /// # Panics
    /// If there is no transition yet.
    pub fn sample(&self, rng: &mut KeyedRng) -> Transition {
        assert!(self.newest().next().is_some(), "the replay holds a transition");
        loop {
            let t = rng.random_range(self.valid_indices());
            if let Some(transition) = self.transition(t) {
                return transition;
            }
        }
    }

    /// `first` and the transitions after it, up to its episode's end or the newest frame.
    pub fn trajectory(&self, first: Transition) -> impl Iterator<Item = Transition> {
        let is_followed = |t: &u64| t + self.num_envs < self.num_added;
        std::iter::successors(Some(first), move |last| self.transition(Some(last.next).filter(is_followed)?))
    }

    /// The state for a checkpoint: the number of frames ever added, and the stored bytes.
    pub fn save(&self) -> (u64, Arc<Vec<u8>>) {
        (self.num_added, self.bytes.clone())
    }

    /// Restores what [`save`](Self::save) returned, or returns `None` if it does not fit this buffer's sizes.
    pub fn restore(&mut self, num_added: u64, bytes: Arc<Vec<u8>>) -> Option<()> {
        let num_stored = num_added.min(self.capacity) as usize;
        if bytes.len() != Self::footprint(num_stored, self.frame_bytes) {
            return None;
        }
        self.num_added = num_added;
        self.bytes = bytes;
        Some(())
    }

    /// The frames whose whole stack and whose successor are stored.
    fn valid_indices(&self) -> Range<u64> {
        let num_overwritten = self.indices().start;
        let history = (self.frame_stack - 1) * self.num_envs;
        let start = if num_overwritten == 0 { 0 } else { num_overwritten + history };
        start..self.num_added.saturating_sub(self.num_envs)
    }

    /// The transition from frame `t`, unless that is the last of its episode.
    fn transition(&self, t: u64) -> Option<Transition> {
        let next = t + self.num_envs;
        let next_step_type = self.step_type(next);
        (next_step_type != StepType::First).then(|| Transition {
            t,
            a_t: self.action(t),
            r_t: self.reward(next),
            next,
            a_next: self.action(next),
            terminal: next_step_type == StepType::Terminal,
        })
    }

    fn slot_range(&self, t: u64) -> Range<usize> {
        let slot = (t % self.capacity) as usize;
        let start = Self::footprint(slot, self.frame_bytes);
        start..start + self.frame_bytes + METADATA_BYTES
    }

    /// The frame and the metadata in the slot of frame `t`.
    fn slot_mut(&mut self, t: u64) -> (&mut [u8], &mut [u8]) {
        let range = self.slot_range(t);
        Arc::make_mut(&mut self.bytes)[range].split_at_mut(self.frame_bytes)
    }

    fn metadata(&self, t: u64) -> &[u8] {
        &self.bytes[self.slot_range(t)][self.frame_bytes..]
    }

    fn reward(&self, t: u64) -> f32 {
        f32::from_le_bytes(self.metadata(t)[REWARD].try_into().expect("a reward has four bytes"))
    }

    fn action(&self, t: u64) -> usize {
        u16::from_le_bytes(self.metadata(t)[ACTION].try_into().expect("an action has two bytes")).into()
    }

    fn step_type(&self, t: u64) -> StepType {
        StepType::from_byte(self.metadata(t)[STEP_TYPE]).expect("only stages are stored")
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::ops::RangeFrom;

    use super::*;
    use crate::rng::{Purpose, keyed_rng};

    /// The step after `previous` in an environment that observes `[episode, time]` and pays the time.
    fn next_step(previous: Option<&TimeStep>, episodes: &mut RangeFrom<u8>, rng: &mut KeyedRng) -> TimeStep {
        use StepType::{First, Middle, Terminal, Truncated};
        let Some(previous) = previous.filter(|step| !step.step_type.is_last()) else {
            return TimeStep::new(vec![episodes.next().unwrap(), 0], 0.0, First);
        };
        let episode = previous.observation[0];
        let time = previous.observation[1] + 1;
        let step_type = [Middle, Middle, Middle, Terminal, Truncated][rng.random_range(0..5)];
        TimeStep::new(vec![episode, time], f32::from(time), step_type)
    }

    /// An action that needs both of its bytes.
    fn action_at(t: u64) -> u16 {
        300 + t as u16
    }

    /// Compares `transition` with `history`, which has every step ever added.
    fn check_transition(buffer: &ReplayBuffer, transition: Transition, history: &[TimeStep]) {
        let Transition { t, a_t, r_t, next, a_next, terminal } = transition;
        let [episode, time] = history[t as usize].observation[..] else { panic!("a frame has two bytes") };
        let lags = (0..buffer.frame_stack as u8).rev();
        let stack_at = |time: u8| lags.clone().map(move |lag| [episode, time.saturating_sub(lag)]);
        assert!(buffer.stack(t).eq(stack_at(time)));
        assert!(buffer.stack(next).eq(stack_at(time + 1)));
        assert_eq!(a_t, usize::from(action_at(t)));
        assert_eq!(r_t, f32::from(time + 1));
        assert_eq!(a_next, usize::from(action_at(next)));
        assert_eq!(terminal, history[next as usize].step_type == StepType::Terminal);

        let later = history[next as usize..].iter().filter(|step| step.observation[0] == episode);
        assert!(buffer.trajectory(transition).map(|step| step.r_t).eq(later.map(|step| step.reward)));
    }

    #[test]
    fn it_equals_a_naive_buffer_across_episodes_and_wrap_around() {
        for (num_envs, frame_stack, capacity) in [(1, 1, 5), (1, 4, 11), (3, 2, 20), (2, 3, 1000)] {
            let mut buffer = ReplayBuffer::new(capacity, 2, num_envs, frame_stack).unwrap();
            let mut rng = keyed_rng(0, Purpose::Test, 0);
            let mut episodes = 0..;
            let mut steps = Vec::new();
            let mut history = Vec::new();
            assert!(buffer.is_empty());
            for _ in 0..60 {
                steps = (0..num_envs).map(|env| next_step(steps.get(env), &mut episodes, &mut rng)).collect();
                for t in buffer.add(&steps) {
                    buffer.set_action(t, action_at(t));
                }
                history.extend_from_slice(&steps);
                assert_eq!(buffer.len(), history.len().min(capacity));

                let overwritten = history.len().saturating_sub(capacity);
                let first = if overwritten == 0 { 0 } else { overwritten + (frame_stack - 1) * num_envs };
                let expected = (first..history.len() - num_envs).filter(|&t| !history[t].step_type.is_last());
                assert!(buffer.newest().map(|transition| transition.t as usize).eq(expected.rev()));
                for transition in buffer.newest() {
                    check_transition(&buffer, transition, &history);
                }
            }
            let sampled: BTreeSet<u64> = (0..3000).map(|_| buffer.sample(&mut rng).t).collect();
            assert_eq!(sampled, buffer.newest().map(|transition| transition.t).collect());
        }
    }

    #[test]
    fn a_million_atari_frames_need_less_than_seven_gib() {
        assert!(ReplayBuffer::footprint(1_000_000, 84 * 84) < 7 << 30);
    }
}
