//! All passes of one direction. Those that need the same frame share its decoding.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::Result;
use foveate_env::data::video::Scrubber;
use rayon::prelude::*;

use super::pass::{Direction, Origin, Pass, Step};
use crate::error::require;
use crate::inference::tracker::Tracker;

pub(super) type Passes = BTreeMap<Origin, Pass>;

pub(super) struct Sweep {
    pub(super) direction: Direction,
    frames: Scrubber,
    pub(super) passes: Passes,
    /// The unfinished passes, by the number of the frame that each needs next.
    due: BTreeMap<usize, Vec<Origin>>,
    pub(super) steps_taken: usize,
}

impl Sweep {
    pub(super) fn new(direction: Direction, frames: Scrubber, passes: Passes) -> Self {
        Self { direction, frames, passes, due: BTreeMap::new(), steps_taken: 0 }
    }

    /// Keeps the passes that are `wanted`, each with so many steps, and drops all others.
    pub(super) fn want(&mut self, wanted: impl Iterator<Item = (Origin, usize)>) {
        let mut earlier = std::mem::take(&mut self.passes);
        earlier.values_mut().for_each(|pass| pass.wanted = 0);
        for (origin, steps) in wanted {
            let pass =
                self.passes.entry(origin).or_insert_with(|| earlier.remove(&origin).unwrap_or_default());
            pass.wanted = pass.wanted.max(steps);
        }
        self.due.clear();
        for (origin, pass) in std::mem::take(&mut self.passes) {
            self.schedule(origin, pass);
        }
    }

    /// The steps so far from `origin`, of which there are at most `count`.
    pub(super) fn steps(&self, origin: Origin, count: usize) -> &[Step] {
        let steps = &self.passes[&origin].steps;
        &steps[..steps.len().min(count)]
    }

    /// The most steps that are still to take.
    pub(super) fn steps_left(&self) -> usize {
        let left = |pass: &Pass| pass.next_step().map_or(0, |next| pass.wanted - next);
        self.due.values().flatten().map(|origin| left(&self.passes[origin])).sum()
    }

    /// Tracks until the `deadline` has passed, or all is done.
    pub(super) fn run(&mut self, model: &Tracker, deadline: Instant) -> Result<()> {
        while let Some(number) = self.next_frame().filter(|_| Instant::now() < deadline) {
            let frame = self.frames.frame(number - 1)?;
            let origins = self.due.remove(&number).unwrap_or_default();
            let mut passes =
                Vec::from_iter(origins.iter().filter_map(|origin| self.passes.remove_entry(origin)));
            let advanced = passes.par_iter_mut().try_for_each(|(origin, pass)| match &frame {
                Some(frame) => pass.advance(model, *origin, frame),
                // A damaged file has fewer frames than packets.
                None => {
                    require!(number > origin.number, "the video is damaged, and has no frame {number}");
                    pass.wanted = 0;
                    Ok(())
                }
            });
            self.steps_taken += passes.len();
            passes.into_iter().for_each(|(origin, pass)| self.schedule(origin, pass));
            advanced?;
        }
        Ok(())
    }

    fn next_frame(&self) -> Option<usize> {
        let mut numbers = self.due.keys().copied();
        if self.direction == Direction::Forwards { numbers.next() } else { numbers.next_back() }
    }

    fn schedule(&mut self, origin: Origin, mut pass: Pass) {
        pass.release();
        if let Some(step) = pass.next_step() {
            self.due.entry(self.direction.after(origin.number, step)).or_default().push(origin);
        }
        self.passes.insert(origin, pass);
    }
}
