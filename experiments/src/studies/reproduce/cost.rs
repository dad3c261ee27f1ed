//! The claim of Mnih et al. 2014 that RAM's cost does not depend on the size of the image.

use std::time::Instant;

use anyhow::Result;
use foveate_env::data::LabelSpace;
use foveate_env::rng::{Purpose, keyed_rng};
use rand::RngExt;
use serde::Serialize;

use crate::config::Config;
use crate::report::Table;
use crate::tasks::digits::{ClassifierSpec, ClassifyConfig, GazePolicy};
use crate::train::Setup;

const CANVASES: [usize; 3] = [100, 300, 1000];
const BATCH: usize = 32;

/// What it takes one model to label one image.
#[derive(Clone, Debug, Serialize)]
pub struct Cost {
    /// `ram` or `conv`.
    pub model: &'static str,
    /// The side of the image.
    pub canvas: usize,
    /// Counted from the layers' sizes.
    pub multiply_adds: usize,
    /// The median time, in batches of 32 images that are already on the device.
    pub(crate) microseconds: f64,
}

/// Times the networks of `mnist-cluttered-100` on growing canvases. Time does not depend on training, so they have none.
pub fn run(overrides: &[String], setup: &Setup) -> Result<Vec<Cost>> {
    let mut rows = Vec::new();
    for (model, canvas) in
        ["ram", "conv"].into_iter().flat_map(|model| CANVASES.map(|canvas| (model, canvas)))
    {
        let changes =
            [format!("model.kind={model}"), format!("env.canvas={canvas}"), format!("train.batch={BATCH}")];
        let config = Config::load("mnist-cluttered-100", overrides)?.with(&changes)?;
        let config = config.task::<ClassifyConfig>().expect("overrides keep the task").clone();
        let spec = ClassifierSpec::new(config, LabelSpace::digit(), &setup.device);
        let rng = &mut keyed_rng(0, Purpose::Test, 0);
        let network = spec.network(None)?;
        let images = spec.upload((0..BATCH * canvas * canvas).map(|_| rng.random()).collect());
        let mut times = Vec::new();
        let start = Instant::now();
        while times.len() < 5 || start.elapsed().as_secs_f64() < 0.5 {
            let start = Instant::now();
            spec.predict(network.as_ref(), images.clone(), GazePolicy::Greedy, rng);
            times.push(start.elapsed().as_secs_f64() * 1e6 / BATCH as f64);
        }
        times.sort_by(f64::total_cmp);
        let multiply_adds = network.multiply_adds(spec.config.glimpses);
        rows.push(Cost { model, canvas, multiply_adds, microseconds: times[times.len() / 2] });
    }
    Ok(rows)
}

/// The costs, for people.
pub fn table(rows: &[Cost]) -> Table {
    let mut table = Table::new(["model", "canvas", "multiply-adds per image", "µs per image"]);
    for Cost { model, canvas, multiply_adds, microseconds } in rows {
        let millions = *multiply_adds as f64 / 1e6;
        table.push([
            model.to_string(),
            format!("{canvas}×{canvas}"),
            format!("{millions:.2}M"),
            format!("{microseconds:.0}"),
        ]);
    }
    table
}
