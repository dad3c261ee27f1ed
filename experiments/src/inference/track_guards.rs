//! Keeps the outputs of tracking from replacing its inputs, or what others have written.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use foveate_env::data::signature::sign;
use foveate_env::data::video::Video;
use foveate_env::data::{has_extension, is_image};

use super::tracker::Tracker;
use crate::error::require;
use crate::outputs::{self, Inputs};
use crate::run::Run;

/// What a command reads beside its video, and what it writes.
pub(super) struct Files<'a> {
    pub(super) read: [&'a Option<PathBuf>; 2],
    pub(super) rows: [&'a Option<PathBuf>; 2],
    pub(super) video: &'a Option<PathBuf>,
    pub(super) report: &'a Option<PathBuf>,
}

impl Tracker {
    pub(super) fn require_free(&self, video: &Video, files: Files) -> Result<()> {
        let drawn = files.video.as_deref();
        require!(!drawn.is_some_and(outputs::is_stdout), "a video needs a file, whose name gives its format");
        let mut written = drawn.map(|name| files_at_risk(name, video.pictures().len())).unwrap_or_default();
        written.extend(files.rows.into_iter().chain([files.report]).flatten().cloned());
        let mut read = input_files(video);
        read.extend(files.read.into_iter().filter_map(Option::as_deref));
        let inputs = Inputs { files: read, run: self.run.as_ref().map(Run::path), force: self.setup.force };
        inputs.require_free(&written)?;
        if let Some(report) = files.report {
            require!(has_extension(report, "html htm"), "{}: name the report .html", report.display());
            inputs.require_replaceable(report)?;
        }
        files.rows.into_iter().filter_map(Option::as_deref).try_for_each(outputs::require_name_for_rows)?;
        drawn.map_or(Ok(()), |name| require_outside_frames(name, video))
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
