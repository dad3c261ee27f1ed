//! Writes what the page shows beside the prompts, always under a new name.

use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::project::{Project, lock};
use crate::dataset::{DatasetOptions, write_dataset};
use crate::error::{bad_input, require};
use crate::files::unused_name;
use crate::inference::{TrackFiles, TrackOptions, Tracks};

#[derive(Deserialize)]
pub(super) struct Export {
    /// That of a data set, or `tracks` for the CSV file alone.
    format: String,
    every: usize,
}

impl Project {
    pub(super) fn export(&self, Export { format, every }: Export) -> Result<Value> {
        let (tracked, file) = (self.tracked(), lock(&self.prompts));
        require!(tracked.steps_left == 0 && tracked.revision == file.revision, "tracking has not finished");
        require!(!tracked.tracks.0.is_empty(), "there is no box yet");
        let name = file.path.file_stem().unwrap_or_default().to_string_lossy();
        let stem = file.path.with_file_name(format!("{}-{format}", name.trim_end_matches(".prompts")));
        drop(file);
        if format == "tracks" {
            let csv = unused_name(&stem, ".csv");
            self.write_csv(&tracked.tracks, &csv)?;
            return Ok(json!({ "file": csv }));
        }
        let format = format.parse().map_err(|cause| bad_input!("{cause}"))?;
        let folder = tempfile::tempdir()?;
        let (csv, video) = (folder.path().join("tracks.csv"), lock(&self.video).path().to_owned());
        self.write_csv(&tracked.tracks, &csv)?;
        let options = DatasetOptions { format, out: unused_name(&stem, ""), every };
        // The common pool may have no thread but the one that tracks.
        let pool = rayon::ThreadPoolBuilder::new().build()?;
        Ok(json!(pool.install(|| write_dataset(&video, &csv, &options, &self.setup))?))
    }

    fn write_csv(&self, tracks: &Tracks, file: &Path) -> Result<()> {
        let options = TrackOptions { csv: Some(file.to_owned()), ..TrackOptions::default() };
        let mut files = TrackFiles::create(&options, &lock(&self.video), self.size)?;
        let mut numbers = 1..=self.timeline.length();
        numbers.try_for_each(|number| {
            files.write_rows(number, self.timeline.time(number - 1), &tracks.at(number))
        })
    }
}
