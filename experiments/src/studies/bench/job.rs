//! Names what to time.

use std::str::FromStr;

use crate::config::find_preset;

/// With a batch size, these names are no presets.
const NAMES: [&str; 5] = ["track", "digits", "dqn", "encoder", "video"];

/// A workload and a batch size, written `track:128`, or a preset with or without one.
#[derive(Clone, Copy, Debug)]
pub struct Job {
    pub(super) workload: &'static str,
    pub(super) batch: Option<usize>,
}

impl FromStr for Job {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, batch) = text.split_once(':').map_or((text, None), |(name, batch)| (name, Some(batch)));
        let batch = batch.map(str::parse).transpose().map_err(|error| format!("the batch size: {error}"))?;
        let known = NAMES.into_iter().find(|known| known.eq_ignore_ascii_case(name));
        let workload = match (known, find_preset(name)) {
            (Some(workload), _) if batch.is_some() => workload,
            (_, Ok(preset)) => preset.name,
            (Some(workload), _) => return Err(format!("expected WORKLOAD:BATCH, such as {workload}:32")),
            (None, Err(error)) => return Err(format!("the workloads are {}, and {error}", NAMES.join(", "))),
        };
        Ok(Self { workload, batch })
    }
}
