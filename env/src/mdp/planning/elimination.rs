//! Sparse Gaussian elimination for the values of a Markov chain.
//!
//! As in the GTH algorithm (Grassmann, Taksar and Heyman 1985), no probability is ever subtracted,
//! so long episodes cost no accuracy. States go in the order of least fill-in (Markowitz 1957).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::estimate::Estimate;
use super::model::Equation;

/// The most coefficients that elimination may add, which bounds its memory.
const MAX_FILL_IN: usize = 50_000_000;
/// The work of setting up and ordering one state, in multiplications.
pub(super) const WORK_PER_STATE: u64 = 200;

/// Returns the values, or `None` if they take more than `max_work` or too much memory, and the work done.
pub(super) fn solve(equations: &[Equation], max_work: u64) -> (Option<Vec<Estimate>>, u64) {
    if let Some(values) = forward_substitution(equations) {
        return (Some(values), equations.iter().map(|equation| 1 + equation.successors.len() as u64).sum());
    }
    let mut system = System::new(equations);
    let mut queue: BinaryHeap<_> = (0..equations.len()).map(|state| system.priority(state)).collect();
    let mut order = Vec::new();
    while let Some(entry @ Reverse((_, state))) = queue.pop() {
        if system.is_eliminated[state] || entry != system.priority(state) {
            continue;
        }
        let neighbours = system.eliminate(state);
        queue.extend(neighbours.into_iter().map(|neighbour| system.priority(neighbour)));
        order.push(state);
        if system.work > max_work || system.fill_in > MAX_FILL_IN {
            return (None, system.work);
        }
    }

    // Back substitution: each row names only states that were eliminated after its own.
    let mut values = vec![Estimate::default(); equations.len()];
    for &state in order.iter().rev() {
        let Row { reward, end_probability, ref successors } = system.rows[state];
        values[state] = Equation { reward, end_probability, successors }.q(&values);
    }
    (Some(values), system.work)
}

/// The values, if each equation names only earlier states, as under a policy that always nears its goal.
fn forward_substitution(equations: &[Equation]) -> Option<Vec<Estimate>> {
    let mut values = Vec::with_capacity(equations.len());
    for equation in equations {
        if equation.successors.iter().any(|&(next_state, _)| next_state >= values.len()) {
            return None;
        }
        values.push(equation.q(&values));
    }
    Some(values)
}

/// An [`Equation`] that can grow. It names no state twice, and never its own.
#[derive(Clone, Default)]
struct Row {
    reward: Estimate,
    end_probability: f64,
    successors: Vec<(usize, f64)>,
}

struct System {
    rows: Vec<Row>,
    /// The rows that name each state, eliminated ones included.
    predecessors: Vec<Vec<u32>>,
    /// How many of those are not eliminated.
    in_degrees: Vec<usize>,
    is_eliminated: Vec<bool>,
    /// Where each state was last seen in a row.
    slots: Vec<usize>,
    fill_in: usize,
    work: u64,
}

impl System {
    fn new(equations: &[Equation]) -> Self {
        let num_states = equations.len();
        let mut system = Self {
            rows: vec![Row::default(); num_states],
            predecessors: vec![Vec::new(); num_states],
            in_degrees: vec![0; num_states],
            is_eliminated: vec![false; num_states],
            slots: vec![0; num_states],
            fill_in: 0,
            work: WORK_PER_STATE * num_states as u64,
        };
        for (state, &equation) in equations.iter().enumerate() {
            system.add_to_row(state, equation, 1.0);
        }
        system
    }

    /// The state that can add the fewest coefficients goes first.
    fn priority(&self, state: usize) -> Reverse<(usize, usize)> {
        Reverse((self.in_degrees[state] * self.rows[state].successors.len(), state))
    }

    /// Substitutes the equation of `state` into all others. Returns the states whose priority changed.
    fn eliminate(&mut self, state: usize) -> Vec<usize> {
        self.is_eliminated[state] = true;
        let mut row = std::mem::take(&mut self.rows[state]);
        // Rows drop their self-loops, so scaling one to sum to 1 divides it by `1 − p(s | s)`.
        let total = row.end_probability + row.successors.iter().map(|&(_, p)| p).sum::<f64>();
        row.reward = row.reward * total.recip();
        row.end_probability /= total;
        for (next_state, probability) in &mut row.successors {
            *probability /= total;
            self.in_degrees[*next_state] -= 1;
        }

        let Row { reward, end_probability, ref successors } = row;
        let predecessors = std::mem::take(&mut self.predecessors[state]).into_iter().map(|row| row as usize);
        let mut neighbours: Vec<usize> = predecessors.filter(|&row| !self.is_eliminated[row]).collect();
        for &predecessor in &neighbours {
            let entries = &mut self.rows[predecessor].successors;
            let slot =
                entries.iter().position(|&(to, _)| to == state).expect("a predecessor names the state");
            let (_, weight) = entries.swap_remove(slot);
            self.add_to_row(predecessor, Equation { reward, end_probability, successors }, weight);
        }
        neighbours.extend(successors.iter().map(|&(next_state, _)| next_state));
        self.rows[state] = row;
        neighbours
    }

    /// Adds `weight` times `equation` to the row of `state`.
    fn add_to_row(&mut self, state: usize, equation: Equation, weight: f64) {
        let row = &mut self.rows[state];
        row.reward = row.reward + equation.reward * weight;
        row.end_probability += equation.end_probability * weight;
        for (slot, &(next_state, _)) in row.successors.iter().enumerate() {
            self.slots[next_state] = slot;
        }
        for &(next_state, probability) in equation.successors.iter().filter(|&&(to, _)| to != state) {
            match row.successors.get_mut(self.slots[next_state]) {
                Some((to, sum)) if *to == next_state => *sum += probability * weight,
                _ => {
                    self.slots[next_state] = row.successors.len();
                    row.successors.push((next_state, probability * weight));
                    self.predecessors[next_state].push(state as u32);
                    self.in_degrees[next_state] += 1;
                    self.fill_in += 1;
                }
            }
        }
        self.work += (1 + row.successors.len() + equation.successors.len()) as u64;
    }
}
