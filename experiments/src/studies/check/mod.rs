//! Checks a device: the same weights, batch and gazes must give what plain Burn gives on the CPU.

mod cases;
mod encoder;

use foveate_models::Kernels;
use foveate_models::ops::backend;
use serde::Serialize;

use crate::report::Table;
use crate::train::Setup;
use cases::Results;

/// The allowed difference in a tensor, as a fraction of its largest value.
pub const TOLERANCE: f64 = 1e-4;

/// How far one computation is from the reference.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ParityReport {
    /// What was computed.
    pub case: String,
    /// The worst difference over the losses and every gradient, each as a fraction of its largest value.
    pub difference: f64,
    /// Whether that is within [`TOLERANCE`].
    pub pass: bool,
}

/// Runs every case on the device of `setup`.
pub fn run(setup: &Setup) -> Vec<ParityReport> {
    let device = setup.device.clone().autodiff();
    let reference_device = backend::flex().autodiff();
    let report = |case: cases::Case| {
        let results = (case.compute)(case.kernels, &device);
        let reference = (case.compute)(Kernels::Plain, &reference_device);
        let difference = relative_difference(&results, &reference);
        ParityReport { case: case.name.to_owned(), difference, pass: difference <= TOLERANCE }
    };
    cases::all().into_iter().map(report).collect()
}

/// The reports, for people.
pub fn table(rows: &[ParityReport]) -> Table {
    let mut table = Table::new(["case", "difference", "verdict"]);
    for row in rows {
        table.push([
            row.case.as_str(),
            &format!("{:.1e}", row.difference),
            if row.pass { "ok" } else { "WRONG" },
        ]);
    }
    table
}

fn relative_difference(results: &Results, reference: &Results) -> f64 {
    let of_tensor = |(ours, theirs): (&Vec<f32>, &Vec<f32>)| {
        let scale = theirs.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
        // `min` turns a NaN into the worst difference, where `max` alone would pass over it.
        let differences = ours.iter().zip(theirs).map(|(a, b)| ((a - b).abs() / scale).min(f32::MAX));
        differences.fold(if ours.len() == theirs.len() { 0.0 } else { f32::MAX }, f32::max)
    };
    results.iter().zip(reference).map(of_tensor).fold(0.0, f32::max).into()
}
