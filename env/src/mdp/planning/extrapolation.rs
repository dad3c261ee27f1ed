//! Sums the first sweeps of policy evaluation, and extrapolates the rest.
//!
//! Once a chain has mixed, each sweep adds reward in a fixed ratio to the probability that it ends
//! the episode. The reward to come is that ratio times the probability that the episode goes on.

use super::estimate::Estimate;
use super::model::Equation;

const SWEEPS: u64 = 200;

/// What one sweep adds for a state, and the probability that the episode outlasts that sweep.
#[derive(Clone, Copy, Default)]
struct Term {
    reward: Estimate,
    end_probability: f64,
    survival: f64,
}

/// Returns a guess at the values, which is exact if the chain mixes fast, and the work done.
pub(super) fn solve(equations: &[Equation]) -> (Vec<Estimate>, u64) {
    let mut values = vec![Estimate::default(); equations.len()];
    let mut terms = vec![Term { survival: 1.0, ..Term::default() }; equations.len()];
    for sweep in 0..SWEEPS {
        for (state, &Equation { reward, end_probability, successors }) in equations.iter().enumerate() {
            let mut term =
                if sweep == 0 { Term { reward, end_probability, survival: 0.0 } } else { Term::default() };
            for &(next_state, probability) in successors {
                let next = terms[next_state];
                term.reward = term.reward + next.reward * probability;
                term.end_probability += next.end_probability * probability;
                term.survival += next.survival * probability;
            }
            terms[state] = term;
            values[state] = values[state] + term.reward;
        }
    }
    for (value, term) in values.iter_mut().zip(terms) {
        if term.end_probability.is_normal() {
            *value = *value + term.reward * (term.survival / term.end_probability);
        }
    }
    let size: usize = equations.iter().map(|equation| 1 + equation.successors.len()).sum();
    (values, 2 * SWEEPS * size as u64)
}
