//! The linear assignment problem, by shortest augmenting paths (Jonker and Volgenant 1987).
//!
//! `pathfinding`'s solver takes no floats, and needs cubic time when many weights are equal, as in a crowd.

use pathfinding::matrix::Matrix;

/// The one-to-one pairs of indices with the greatest total `weight`, which is finite and not negative. None has weight 0.
pub fn match_by_weight<A, B>(
    these: &[A],
    those: &[B],
    weight: impl Fn(&A, &B) -> f64,
) -> Vec<(usize, usize)> {
    if these.is_empty() || those.is_empty() {
        return Vec::new();
    }
    max_weight_pairs(&Matrix::from_fn(these.len(), those.len(), |(row, column)| {
        weight(&these[row], &those[column])
    }))
}

/// The one-to-one `(row, column)` pairs of greatest total weight, less those of weight 0.
///
/// Weights are finite and not negative. Ties fall as in SciPy, on which TrackEval's counts depend.
pub(super) fn max_weight_pairs<T: Copy + Into<f64>>(weights: &Matrix<T>) -> Vec<(usize, usize)> {
    if weights.rows > weights.columns {
        return max_weight_pairs(&weights.transposed())
            .into_iter()
            .map(|(column, row)| (row, column))
            .collect();
    }
    let mut assignment = Assignment {
        row_potentials: vec![0.0; weights.rows],
        column_potentials: vec![0.0; weights.columns],
        column_of_row: vec![None; weights.rows],
        row_of_column: vec![None; weights.columns],
    };
    for row in 0..weights.rows {
        let paths = assignment.shortest_paths(weights, row);
        assignment.augment(row, &paths);
    }
    let pairs = assignment.column_of_row.into_iter().flatten().enumerate();
    pairs.filter(|&pair| weights[pair].into() > 0.0).collect()
}

/// An optimal assignment of the rows so far. Its potentials keep every reduced cost from being negative.
struct Assignment {
    row_potentials: Vec<f64>,
    column_potentials: Vec<f64>,
    column_of_row: Vec<Option<usize>>,
    row_of_column: Vec<Option<usize>>,
}

/// Alternating paths from one row to the columns.
struct Paths {
    distances: Vec<f64>,
    /// The row from which each column is reached.
    predecessors: Vec<usize>,
    /// The assigned columns that are no further than the free one.
    settled: Vec<usize>,
    /// The nearest column without a row.
    free_column: usize,
}

impl Assignment {
    /// Dijkstra's algorithm on the reduced costs, up to the first free column.
    fn shortest_paths<T: Copy + Into<f64>>(&self, weights: &Matrix<T>, source: usize) -> Paths {
        let mut distances = vec![f64::INFINITY; weights.columns];
        let mut predecessors = vec![source; weights.columns];
        let mut settled = Vec::new();
        let mut unsettled: Vec<usize> = (0..weights.columns).rev().collect();
        let mut row = source;
        let mut row_distance = 0.0;
        loop {
            let row_weights = &weights.as_ref()[row * weights.columns..][..weights.columns];
            let row_potential = self.row_potentials[row];
            let mut nearest = 0;
            let mut least = f64::INFINITY;
            for (place, &column) in unsettled.iter().enumerate() {
                let cost = -row_weights[column].into();
                let via_row = row_distance + cost - row_potential - self.column_potentials[column];
                if via_row < distances[column] {
                    distances[column] = via_row;
                    predecessors[column] = row;
                }
                // A free column wins a tie, which ends the search early.
                let distance = distances[column];
                if distance < least || (distance == least && self.row_of_column[column].is_none()) {
                    nearest = place;
                    least = distance;
                }
            }
            let column = unsettled.swap_remove(nearest);
            let Some(next_row) = self.row_of_column[column] else {
                return Paths { distances, predecessors, settled, free_column: column };
            };
            settled.push(column);
            row = next_row;
            row_distance = least;
        }
    }

    /// Updates the potentials, and moves each row on the path to the free column along by one.
    fn augment(&mut self, source: usize, paths: &Paths) {
        let length = paths.distances[paths.free_column];
        self.row_potentials[source] += length;
        for &column in &paths.settled {
            let row = self.row_of_column[column].expect("a settled column is assigned");
            let slack = length - paths.distances[column];
            self.row_potentials[row] += slack;
            self.column_potentials[column] -= slack;
        }
        let mut vacant = Some(paths.free_column);
        while let Some(column) = vacant {
            let row = paths.predecessors[column];
            self.row_of_column[column] = Some(row);
            vacant = self.column_of_row[row].replace(column);
        }
    }
}
