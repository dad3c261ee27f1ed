//! Past experience of several copies of a game, with each frame stored once.

use std::ops::Range;
use std::sync::Arc;

use rand::RngExt;

use super::env::{StepType, TimeStep};
use crate::rng::KeyedRng;

/// After each frame come the reward that led to it, the action chosen in it, and its stage.
const NOTES: usize = 4 + 2 + 1;

/// One step of experience. Its observations are [stacks](ReplayBuffer::stack).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Transition {
    /// The number of the frame before the action.
    pub t: u64,
    /// The action.
    pub a_t: usize,
    /// Its reward.
    pub r_t: f32,
    /// The number of the frame after it.
    pub next: u64,
    /// The action chosen there.
    pub a_next: usize,
    /// Whether the game was then over. A time limit does not count.
    pub terminal: bool,
}

/// A ring of frames. They come in rounds, one from each copy, and are numbered as they come.
#[derive(Debug)]
pub struct ReplayBuffer {
    /// Shared only while a checkpoint is written, since a copy could double a run's memory.
    bytes: Arc<Vec<u8>>,
    frame_bytes: usize,
    copies: u64,
    stack: u64,
    capacity: u64,
    pushed: u64,
}

impl ReplayBuffer {
    /// The bytes that so many frames need.
    pub fn footprint(frames: usize, frame_bytes: usize) -> usize {
        frames.saturating_mul(frame_bytes + NOTES)
    }

    /// An empty replay for the last `capacity` frames. Its memory is touched only as it fills.
    pub fn new(capacity: usize, frame_bytes: usize, copies: usize, stack: usize) -> Option<Self> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(Self::footprint(capacity, frame_bytes)).ok()?;
        let [copies, stack, capacity] = [copies, stack, capacity].map(|count| count as u64);
        Some(Self { bytes: bytes.into(), frame_bytes, copies, stack, capacity, pushed: 0 })
    }

    /// The number of frames held.
    pub fn held(&self) -> usize {
        self.pushed.min(self.capacity) as usize
    }

    /// Adds a step of each copy, and returns the numbers of their frames.
    pub fn push(&mut self, round: &[TimeStep]) -> Range<u64> {
        assert_eq!(round.len() as u64, self.copies, "a round has a step of each copy");
        for step in round {
            let (place, bytes) = (self.place(self.pushed), Arc::make_mut(&mut self.bytes));
            bytes.resize(bytes.len().max(place.end), 0);
            let (frame, notes) = bytes[place].split_at_mut(self.frame_bytes);
            frame.copy_from_slice(&step.frame);
            notes[..4].copy_from_slice(&step.reward.to_le_bytes());
            notes[6] = step.stage as u8;
            self.pushed += 1;
        }
        self.pushed - self.copies..self.pushed
    }

    /// Notes the action that was chosen in frame `t`.
    pub fn choose(&mut self, t: u64, action: u16) {
        let end = self.place(t).end;
        Arc::make_mut(&mut self.bytes)[end - 3..end - 1].copy_from_slice(&action.to_le_bytes());
    }

    /// The frames that end with `t`, oldest first. An episode's first frame stands in for those before it.
    pub fn stack(&self, t: u64) -> impl Iterator<Item = &[u8]> {
        let back = move |steps: u64| t - steps * self.copies;
        let depth = (0..self.stack - 1).find(|&steps| self.notes(back(steps)).2 == StepType::First);
        let frame = move |steps: u64| &self.bytes[self.place(back(steps.min(depth.unwrap_or(steps))))];
        (0..self.stack).rev().map(move |steps| &frame(steps)[..self.frame_bytes])
    }

    /// The transitions, from the newest back.
    pub fn newest(&self) -> impl Iterator<Item = Transition> {
        self.starts().rev().filter_map(|t| self.transition(t))
    }

    /// A uniform draw.
    ///
    /// # Panics
    /// If there is no transition yet.
    pub fn sample(&self, rng: &mut KeyedRng) -> Transition {
        assert!(self.newest().next().is_some(), "the replay holds a transition");
        loop {
            if let Some(transition) = self.transition(rng.random_range(self.starts())) {
                return transition;
            }
        }
    }

    /// The number of frames pushed so far, and the ring.
    pub fn save(&self) -> (u64, Arc<Vec<u8>>) {
        (self.pushed, self.bytes.clone())
    }

    /// Takes what [`save`](Self::save) gave, if it fits this replay's sizes.
    pub fn restore(&mut self, pushed: u64, bytes: Arc<Vec<u8>>) -> Option<()> {
        (bytes.len() == Self::footprint(pushed.min(self.capacity) as usize, self.frame_bytes))
            .then(|| (self.pushed, self.bytes) = (pushed, bytes))
    }

    /// The frames whose whole stack and whose successor are held.
    fn starts(&self) -> Range<u64> {
        let lost = self.pushed.saturating_sub(self.capacity);
        let first = if lost == 0 { 0 } else { lost + (self.stack - 1) * self.copies };
        first..self.pushed.saturating_sub(self.copies)
    }

    fn transition(&self, t: u64) -> Option<Transition> {
        let (next, (_, a_t, _)) = (t + self.copies, self.notes(t));
        let (r_t, a_next, stage) = self.notes(next);
        let terminal = stage == StepType::Terminal;
        (stage != StepType::First).then_some(Transition { t, a_t, r_t, next, a_next, terminal })
    }

    fn place(&self, t: u64) -> Range<usize> {
        let start = Self::footprint((t % self.capacity) as usize, self.frame_bytes);
        start..start + self.frame_bytes + NOTES
    }

    fn notes(&self, t: u64) -> (f32, usize, StepType) {
        let &[a, b, c, d, low, high, stage] = self.bytes[self.place(t)].last_chunk().expect("it has notes");
        let stage = StepType::from_byte(stage).expect("only stages are stored");
        (f32::from_le_bytes([a, b, c, d]), u16::from_le_bytes([low, high]).into(), stage)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::rng::{Purpose, keyed_rng};

    /// Each frame is `[episode, t]`, so a naive buffer can say what every transition must hold.
    #[test]
    fn it_equals_a_naive_buffer_across_episodes_and_wrap_around() {
        for (copies, stack, capacity) in [(1, 1, 5), (1, 4, 11), (3, 2, 20), (2, 3, 1000)] {
            let (mut replay, mut rng) =
                (ReplayBuffer::new(capacity, 2, copies, stack).unwrap(), keyed_rng(0, Purpose::Test, 0));
            let (mut next, mut episodes, mut naive) = (vec![None; copies], 0_u8.., Vec::new());
            for _ in 0..60 {
                let step = |next: &mut Option<[u8; 2]>| {
                    let [episode, t] = next.unwrap_or_else(|| [episodes.next().unwrap(), 0]);
                    let stage = if t == 0 { 0 } else { [1, 1, 1, 2, 3][rng.random_range(0..5)] };
                    *next = (stage < 2).then_some([episode, t + 1]);
                    TimeStep::new(vec![episode, t], f32::from(t), StepType::from_byte(stage).unwrap())
                };
                let round: Vec<TimeStep> = next.iter_mut().map(step).collect();
                replay.push(&round).for_each(|t| replay.choose(t, 300 + t as u16));
                naive.extend(round);

                let lost = naive.len().saturating_sub(capacity);
                let first = if lost == 0 { 0 } else { lost + (stack - 1) * copies };
                let expected = (first..naive.len() - copies).rev().filter(|&t| !naive[t].stage.is_last());
                assert!(replay.newest().map(|transition| transition.t as usize).eq(expected));
                for Transition { t, a_t, r_t, next, a_next, terminal } in replay.newest() {
                    let [episode, time] = naive[t as usize].frame[..] else { panic!() };
                    let frames =
                        |end: u8| (0..stack as u8).rev().map(move |back| [episode, end.saturating_sub(back)]);
                    assert!(replay.stack(t).eq(frames(time)) && replay.stack(next).eq(frames(time + 1)));
                    assert_eq!(
                        (a_t, r_t, a_next),
                        (300 + t as usize, f32::from(time + 1), 300 + next as usize)
                    );
                    assert_eq!(terminal, naive[next as usize].stage == StepType::Terminal);
                }
            }
            let drawn: BTreeSet<u64> = (0..3000).map(|_| replay.sample(&mut rng).t).collect();
            assert_eq!(drawn, replay.newest().map(|transition| transition.t).collect());
        }
    }

    #[test]
    fn a_million_atari_frames_need_less_than_seven_gib() {
        assert!(ReplayBuffer::footprint(1_000_000, 84 * 84) < 7 << 30);
    }
}
