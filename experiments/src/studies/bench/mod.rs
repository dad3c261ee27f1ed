//! Times training updates, through the code that training runs.

mod job;
mod workloads;

use std::time::Instant;

use anyhow::{Result, anyhow};
use foveate_models::ops::backend::{count_launches, count_read_backs, count_replayed, is_cpu};
use foveate_models::ops::{CALLS_BEFORE_RECORDING, values};
use serde::Serialize;

use crate::report::Table;
use crate::train::Setup;
pub use job::Job;
use workloads::{Workload, prepare};

/// The speed of one job. Updates that share a rollout share its cost.
#[derive(Clone, Debug, Serialize)]
pub struct Timing {
    /// `track`, `digits`, `dqn`, `encoder`, `video` or a preset.
    pub workload: &'static str,
    /// Episodes, images, transitions or objects in an update.
    pub batch: usize,
    /// The median of five rounds, each of which ends with a device sync.
    pub ms_per_update: f64,
    /// Building the model and making the first update, which compiles kernels.
    pub first_update_s: f64,
    /// Kernel launches in one update, on wgpu.
    pub launches: Option<usize>,
    /// How many of an update's launches come from a recording.
    pub replayed: Option<usize>,
    /// The times that the host waits for values in one update, on wgpu.
    pub read_backs: Option<usize>,
}

/// Times `job`. The `overrides` change its config.
pub fn measure(job: Job, overrides: &[String], setup: &Setup) -> Result<Timing> {
    let sync = || setup.device.sync().map_err(|error| anyhow!("the device failed: {error}"));
    let start = Instant::now();
    let Workload { batch, updates_per_round, mut update } = prepare(job, overrides, setup)?;
    update(0)?;
    sync()?;
    let first_update_s = start.elapsed().as_secs_f64();

    let mut done = 1;
    let mut next = || loop {
        let loss = update(done)?;
        done += 1;
        if done.is_multiple_of(updates_per_round) {
            return anyhow::Ok(loss);
        }
    };
    let warm_up = if is_cpu(&setup.device) { 1 } else { CALLS_BEFORE_RECORDING as u64 + 1 };
    for _ in 0..warm_up.div_ceil(updates_per_round) {
        next()?;
    }
    let (((loss, read_backs), replayed), launches) =
        count_launches(&setup.device, || count_replayed(|| count_read_backs(&mut next)));
    loss?;
    let mut rounds = Vec::new();
    for _ in 0..5 {
        sync()?;
        let start = Instant::now();
        let mut count = 0;
        while count == 0 || (count < 200 && start.elapsed().as_secs_f64() < 0.3) {
            next()?;
            count += updates_per_round;
        }
        sync()?;
        rounds.push(start.elapsed().as_secs_f64() * 1e3 / count as f64);
    }
    // After a non-finite gradient the optimizer does no work, which would flatter the figure.
    let is_finite = values(next()?).iter().all(|loss| loss.is_finite());
    anyhow::ensure!(is_finite, "the loss of {} is not finite", job.workload);
    rounds.sort_by(f64::total_cmp);
    let per_update = |count: usize| count.div_ceil(updates_per_round as usize);
    Ok(Timing {
        workload: job.workload,
        batch,
        ms_per_update: rounds[2],
        first_update_s,
        launches: launches.map(per_update),
        replayed: launches.map(|_| per_update(replayed)),
        read_backs: launches.map(|_| per_update(read_backs)),
    })
}

/// The timings, for people.
pub fn table(timings: &[Timing]) -> Table {
    let mut table =
        Table::new(["workload", "ms per update", "first update, s", "launches", "replayed", "read-backs"]);
    let count = |count: Option<usize>| count.map_or("-".to_owned(), |count| count.to_string());
    for timing in timings {
        table.push([
            format!("{}:{}", timing.workload, timing.batch),
            format!("{:.2}", timing.ms_per_update),
            format!("{:.2}", timing.first_update_s),
            count(timing.launches),
            count(timing.replayed),
            count(timing.read_backs),
        ]);
    }
    table
}
