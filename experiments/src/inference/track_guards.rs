//! Keeps the outputs of tracking from replacing its inputs, or what others have written.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use foveate_env::data::signature::sign;
use foveate_env::data::video::Video;
use foveate_env::data::{has_extension, is_image};

use super::track_options::TrackOptions;
use super::tracker::Tracker;
use crate::error::require;
use crate::outputs::{self, Inputs};
use crate::run::Run;

impl Tracker {
    pub(super) fn require_free(&self, video: &Video, options: &TrackOptions) -> Result<()> {
        let annotated = options.annotated.as_deref();
        require!(
            !annotated.is_some_and(outputs::is_stdout),
            "`--annotate` needs a file, whose name gives its format"
        );
        let mut written =
            annotated.map(|name| files_at_risk(name, video.pictures().len())).unwrap_or_default();
        let rows = options.out.iter().chain(&options.csv).map(PathBuf::as_path);
        written.extend(rows.clone().chain(options.report.as_deref()).map(Path::to_owned));
        let mut files = input_files(video);
        files.extend(options.prompts.iter().chain(&options.detections).map(PathBuf::as_path));
        let inputs = Inputs { files, run: self.run.as_ref().map(Run::path), force: self.setup.force };
        inputs.require_free(&written)?;
        if let Some(report) = &options.report {
            require!(has_extension(report, "html htm"), "{}: name the report .html", report.display());
            inputs.require_replaceable(report)?;
        }
        rows.into_iter().try_for_each(outputs::require_name_for_rows)?;
        annotated.map_or(Ok(()), |name| require_outside_frames(name, video))
    }
}

pub(crate) fn input_files(video: &Video) -> Vec<&Path> {
    video.truths().iter().chain(video.pictures()).map(PathBuf::as_path).chain([video.path()]).collect()
}

/// Refuses an image that would later be read as one of the frames.
pub(super) fn require_outside_frames(output: &Path, video: &Video) -> Result<()> {
    let folder_of = |file: &Path| outputs::resolve(&file.with_file_name("."));
    let is_beside = video.pictures().first().is_some_and(|frame| folder_of(output) == folder_of(frame));
    require!(!(is_image(output) && is_beside), "{} would add frames to the input", output.display());
    Ok(())
}

/// The file that ffmpeg writes for a frame's `number`, if `%d` or `%04d` stands for that in the `name` of an image.
fn numbered(name: &Path, number: usize) -> Option<PathBuf> {
    let text = name.to_string_lossy();
    text.match_indices('%').find_map(|(at, _)| {
        let (width, suffix) = text[at + 1..].split_once('d')?;
        let width = usize::from(format!("0{width}").parse::<u8>().ok()?);
        Some(format!("{}{number:0width$}{suffix}", &text[..at]).into())
    })
}

/// What writing `name` could replace, where so many `frames` are known to come. A video file may bring any number.
fn files_at_risk(name: &Path, frames: usize) -> Vec<PathBuf> {
    let number_in = |file: PathBuf| {
        let text = file.file_name()?.to_string_lossy().into_owned();
        let mut numbers =
            text.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
        numbers
            .find(|&number| numbered(name, number).is_some_and(|ours| ours.file_name() == file.file_name()))
    };
    let existing = name
        .with_file_name(".")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| number_in(entry.path()));
    let numbers =
        BTreeSet::from_iter(existing.filter(|&number| number > 0 && frames == 0).chain(1..=frames.max(1)));
    numbers.into_iter().filter_map(|number| numbered(name, number)).chain([name.to_owned()]).collect()
}

pub(super) fn sign_images(name: Option<&Path>, frames: usize) -> Result<()> {
    let mut images = (1..=frames).map_while(|number| numbered(name?, number));
    images.try_for_each(|image| sign(&image).with_context(|| format!("cannot write {}", image.display())))
}
