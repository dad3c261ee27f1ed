//! A few frames of an object's past, from the latest to the first.

use foveate_models::ops::{Change, Tensors};

/// Each slot is replaced at its own rate. The fastest takes new frames, and each other takes what the next
/// faster one held. So their ages spread, and the memory never grows.
#[derive(Clone)]
pub(super) struct Memory<T> {
    /// The slowest first.
    slots: Vec<Slot<T>>,
}

#[derive(Clone)]
struct Slot<T> {
    frame: T,
    rate: f32,
    /// It is replaced once this reaches 1.
    progress: f32,
}

impl<T: Clone> Memory<T> {
    pub(super) fn new(first: T, rates: &[f32]) -> Self {
        let mut slots =
            Vec::from_iter(rates.iter().map(|&rate| Slot { frame: first.clone(), rate, progress: 0.0 }));
        slots.sort_by(|a, b| a.rate.total_cmp(&b.rate));
        Self { slots }
    }

    /// Counts a frame, and takes it if one is due. Returns whether it did.
    pub(super) fn offer(&mut self, frame: impl FnOnce() -> T) -> bool {
        self.slots.iter_mut().for_each(|slot| slot.progress += slot.rate);
        if self.slots.last().is_none_or(|fastest| fastest.progress < 1.0) {
            return false;
        }
        let mut newer = frame();
        for slot in self.slots.iter_mut().rev() {
            let older = slot.frame.clone();
            if slot.progress >= 1.0 {
                slot.progress -= 1.0;
                slot.frame = newer;
            }
            newer = older;
        }
        true
    }

    /// The oldest first.
    pub(super) fn frames(&self) -> impl Iterator<Item = &T> {
        self.slots.iter().map(|slot| &slot.frame)
    }

    /// How near each slot is to being replaced.
    pub(super) fn progress(&mut self) -> impl Iterator<Item = &mut f32> {
        self.slots.iter_mut().map(|slot| &mut slot.progress)
    }
}

impl<T: Tensors> Tensors for Memory<T> {
    fn replace_each(&mut self, change: &mut Change) {
        self.slots.iter_mut().for_each(|slot| slot.frame.replace_each(change));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn older_frames_pass_to_slower_slots() {
        let mut memory = Memory::new(0, &[0.5, 0.0, 0.125, 0.25]);
        let taken = Vec::from_iter((1..=10).filter(|&frame| memory.offer(|| frame)));
        assert_eq!(taken, [2, 4, 6, 8, 10]);
        // At frame 8, the slots held 2 and 6, and passed them on.
        assert_eq!(Vec::from_iter(memory.frames().copied()), [0, 2, 6, 10]);
    }
}
