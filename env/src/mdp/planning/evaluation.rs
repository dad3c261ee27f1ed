//! Policy evaluation: solves `V = r + γ P V` by the method that suits the policy's Markov chain.

use super::estimate::Estimate;
use super::sweeps::Progress;
use super::table::{MAX_WORK, ValueTable};
use super::{elimination, extrapolation};
use crate::mdp::problem::Unsolvable;

/// Elimination is cheap within this much work, and this much more for each state.
const CHEAP_WORK: u64 = 10_000_000;
const CHEAP_WORK_PER_STATE: u64 = elimination::WORK_PER_STATE + 20;
/// Extrapolated values must meet their equations to this fraction of their scale.
const RESIDUAL_TOLERANCE: f64 = 1e-13;
const LOWEST_VALUE: f64 = -1e308;

impl ValueTable<'_> {
    /// Sets the values to those of the policy, and records the start value. Sweeps stop at `tolerance`.
    pub(crate) fn evaluate_policy(&mut self, tolerance: f64) -> Result<(), Unsolvable> {
        let old_values = self.values.clone();
        self.solve_for_values(tolerance)?;

        // A poor policy can take so long to end that its values overflow. Lower bounds then guide the
        // search for a better one: the values before, or the lowest there are for the first policy.
        let is_first_policy = self.curve.is_empty();
        self.overflowed_state = None;
        for (state, (value, old_value)) in self.values.iter_mut().zip(old_values).enumerate() {
            if !value.scale.is_finite() {
                *value = if is_first_policy { Estimate::exact(LOWEST_VALUE) } else { old_value };
                self.overflowed_state = Some(self.model.mdp_states[state]);
            }
        }
        self.record_start_value();
        self.check_work()
    }

    fn solve_for_values(&mut self, tolerance: f64) -> Result<(), Unsolvable> {
        // Small problems, lines and trees. One failure is enough: the next policy's chain is much alike.
        let cheap_work = CHEAP_WORK + CHEAP_WORK_PER_STATE * self.model.num_states() as u64;
        if self.elimination_is_cheap && self.eliminate(cheap_work) {
            return Ok(());
        }
        self.elimination_is_cheap = false;
        // Short episodes, and chains that drift to their end.
        if self.sweep_policy(tolerance)? {
            return Ok(());
        }
        // Long episodes in a chain that mixes fast, such as a random graph.
        if self.extrapolate() {
            return Ok(());
        }
        // Long episodes in a chain that mixes slowly, such as a random walk on a grid.
        if self.eliminate(MAX_WORK / 2) {
            return Ok(());
        }
        // Slow sweeps are all that is left. The limit of work ends them.
        while !self.sweep_policy(tolerance)? {}
        Ok(())
    }

    /// Iterative policy evaluation, until it converges or stalls. Returns whether it converged.
    fn sweep_policy(&mut self, tolerance: f64) -> Result<bool, Unsolvable> {
        let chain = self.model.restricted_to(&self.policy);
        let mut progress = Progress::new(tolerance);
        while progress.should_continue() {
            self.sweep(&mut progress, |table, state| table.expectation_backup(&chain, state))?;
        }
        Ok(progress.has_converged)
    }

    /// Returns whether elimination found the values within `max_work`.
    fn eliminate(&mut self, max_work: u64) -> bool {
        let (values, work) = elimination::solve(&self.model.equations(&self.policy), max_work);
        self.work += work;
        let Some(values) = values else { return false };
        self.values = values;
        true
    }

    /// Returns whether extrapolation found the values.
    fn extrapolate(&mut self) -> bool {
        let equations = self.model.equations(&self.policy);
        let (guess, work) = extrapolation::solve(&equations);
        self.work += work;
        let backed_up = equations.iter().map(|equation| equation.q(&guess));
        let is_solved = backed_up.zip(&guess).all(|(q, &value)| q.is_close_to(value, RESIDUAL_TOLERANCE));
        if is_solved {
            self.values = guess;
        }
        is_solved
    }
}
