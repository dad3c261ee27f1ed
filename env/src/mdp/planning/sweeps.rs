//! Gauss–Seidel sweeps, outwards from the goals and back, and when to stop them.

use super::table::ValueTable;
use crate::mdp::problem::Unsolvable;

/// A value has converged when a backup moves it by less than this fraction of its scale.
pub(super) const CONVERGENCE_TOLERANCE: f64 = 1e-15;
/// One sweep in this many runs towards the goals, for the values that spread that way.
const REVERSAL_PERIOD: usize = 8;
/// The most sweeps of one block before the next has its turn.
const MAX_BLOCK_SWEEPS: usize = 256;
/// Sweeps have stalled when this many of them do not halve the largest change.
const PATIENCE: usize = 100;

/// Tells whether a series of sweeps has converged or stalled.
pub(super) struct Progress {
    tolerance: f64,
    pub has_converged: bool,
    has_stalled: bool,
    block_sweeps: usize,
    pub backups: usize,
    /// The largest change and the count of backups, when that change last halved.
    last_halving: Option<(f64, usize)>,
}

impl Progress {
    pub fn new(tolerance: f64) -> Self {
        Self {
            tolerance,
            has_converged: false,
            has_stalled: false,
            block_sweeps: 0,
            backups: 0,
            last_halving: None,
        }
    }

    pub fn should_continue(&self) -> bool {
        !self.has_converged && !self.has_stalled
    }

    fn record(&mut self, change: f64, num_states: usize) {
        self.has_converged = change == 0.0;
        match self.last_halving {
            Some((old_change, old_backups)) if change >= old_change / 2.0 => {
                self.has_stalled = self.backups - old_backups > PATIENCE * num_states;
            }
            _ => self.last_halving = Some((change, self.backups)),
        }
    }
}

impl ValueTable<'_> {
    /// Applies `backup` to every state in place: once if there is one block, or else to convergence in each.
    pub fn sweep(
        &mut self,
        progress: &mut Progress,
        backup: impl Fn(&mut Self, usize),
    ) -> Result<(), Unsolvable> {
        let max_sweeps = if self.blocks.len() == 1 { 1 } else { MAX_BLOCK_SWEEPS };
        let mut largest_change: f64 = 0.0;
        for block in self.blocks.clone() {
            for _ in 0..max_sweeps {
                progress.block_sweeps += 1;
                let change = if progress.block_sweeps.is_multiple_of(REVERSAL_PERIOD) {
                    self.back_up(block.clone().rev(), &backup, progress.tolerance)
                } else {
                    self.back_up(block.clone(), &backup, progress.tolerance)
                };
                progress.backups += block.len();
                largest_change = largest_change.max(change);
                if change == 0.0 {
                    break;
                }
            }
            self.check_work()?;
        }
        progress.record(largest_change, self.model.num_states());
        Ok(())
    }

    /// Returns the largest change among the values that have not converged, or 0 if all have.
    fn back_up(
        &mut self,
        states: impl Iterator<Item = usize>,
        backup: impl Fn(&mut Self, usize),
        tolerance: f64,
    ) -> f64 {
        let mut largest_change = 0.0;
        for state in states {
            let old = self.values[state];
            backup(self, state);
            let new = self.values[state];
            let change = (new.value - old.value).abs();
            if change > largest_change && change > tolerance * new.scale + f64::MIN_POSITIVE {
                largest_change = change;
            }
        }
        largest_change
    }
}
