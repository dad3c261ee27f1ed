//! Checks a device: the same weights, batch and gazes must give what plain Burn gives on the CPU.

mod cases;
mod encoder;
mod results;

use foveate_models::ops::Kernels;
use foveate_models::ops::backend;
use serde::Serialize;

use crate::report::Table;
use crate::train::Setup;
use results::relative_difference;

/// The allowed difference in a tensor, as a fraction of its largest value.
pub const TOLERANCE: f64 = 1e-4;

/// How far one computation is from the reference.
#[derive(Clone, Debug, Serialize)]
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
        let results = case.kernels.scope(|| (case.compute)(&device));
        let reference = Kernels::Plain.scope(|| (case.compute)(&reference_device));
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
