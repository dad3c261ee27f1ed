//! DQN beside RAM on Catch.

use std::path::Path;

use anyhow::Result;
use foveate_env::games::catch::{MOVES, SHAPE};
use serde::Serialize;

use super::trials::train_all;
use crate::config::Config;
use crate::report::{Table, percent};
use crate::studies::sweep::{Launcher, Setting, SweepRow};
use crate::tasks::ppo::PpoConfig;

/// One agent.
#[derive(Clone, Debug, Serialize)]
pub struct CatchRow {
    /// Its preset.
    pub name: String,
    /// The mean over seeds.
    pub catch_rate: f64,
    /// Frames played in training.
    pub frames: u64,
    /// The values of each frame that reach its network.
    pub(crate) pixels_per_frame: usize,
}

/// Trains both agents as a sweep in `out`.
pub fn run(seeds: u64, overrides: &[String], out: &Path, launcher: &Launcher) -> Result<Vec<CatchRow>> {
    let configs = [Config::load("catch-ram", overrides)?, Config::load("catch-dqn", overrides)?];
    let settings: Vec<Setting> = ["catch-ram", "catch-dqn"]
        .iter()
        .zip(&configs)
        .map(|(name, c)| Setting::new(name.to_string(), c.clone()))
        .collect();
    let sweep = train_all(&settings, &[], seeds, out, launcher)?;
    let row = |(trials, config): (SweepRow, Config)| {
        let budget = config.trainer().budget;
        let retina = config.task::<PpoConfig>().and_then(PpoConfig::squares);
        let (frames, pixels_per_frame) =
            retina.map_or((budget, SHAPE.values()), |retina| (budget * MOVES as u64, retina.outputs(1)));
        let catch_rate = trials.scores.iter().sum::<f64>() / seeds as f64;
        CatchRow { name: trials.setting, catch_rate, frames, pixels_per_frame }
    };
    Ok(sweep.rows.into_iter().zip(configs).map(row).collect())
}

/// The rows, for people.
pub fn table(rows: &[CatchRow]) -> Table {
    let mut table = Table::new(["agent", "catch rate", "training frames", "pixels read per frame"]);
    for CatchRow { name, catch_rate, frames, pixels_per_frame } in rows {
        table.push([name.clone(), percent(*catch_rate), frames.to_string(), pixels_per_frame.to_string()]);
    }
    table
}
