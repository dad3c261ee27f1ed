//! The one guard for what a command is told to write: it may replace no input, no one else's video or picture, and touch no other run.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use foveate_env::data::signature::is_signed;
use foveate_env::data::{has_extension, is_picture};
use same_file::Handle;

use crate::error::require;

/// What foveate itself keeps in a run folder.
const RUN_FILES: [&str; 13] = [
    "run.json",
    "config.toml",
    "metrics.jsonl",
    "result.json",
    "report.html",
    "episodes.gif",
    "log.txt",
    "unfinished",
    ".lock",
    "checkpoint",
    "checkpoint/last.ckpt",
    "checkpoint/best.ckpt",
    "checkpoint/start.ckpt",
];

/// What foveate itself keeps in the folder of a sweep.
const SWEEP_FILES: [&str; 8] = [
    "sweep.json",
    "trials.csv",
    "summary.csv",
    "summary.tex",
    "report.html",
    "table.json",
    "table.html",
    "slurm.sh",
];

/// The start of the name of a run's file for TensorBoard.
pub(crate) const EVENTS: &str = "events.out.tfevents.foveate";

const VIDEO_EXTENSIONS: &str = "mp4 m4v mov mkv webm avi ts mts m2ts mpg mpeg m2v vob wmv asf flv 3gp 3g2 ogv mxf dv \
                                nut y4m ivf h264 264 h265 hevc mjpeg mjpg";
/// Extensions that would promise something else than rows of text.
const OTHER_THAN_ROWS: &str =
    "json jsonl xml yaml yml toml html xls xlsx ods npy npz mat pkl pickle parquet h5 zip gz";

/// Whether `path` stands for the standard output.
pub fn is_stdout(path: &Path) -> bool {
    ["-", "/dev/stdout"].iter().any(|name| path == Path::new(name))
}

pub(crate) fn is_video(path: &Path) -> bool {
    has_extension(path, VIDEO_EXTENSIONS)
}

fn is_video_or_picture(path: &Path) -> bool {
    is_picture(path) || is_video(path)
}

/// Refuses a name for rows of text that promises another format.
pub(crate) fn require_name_for_rows(path: &Path) -> Result<()> {
    require!(
        !has_extension(path, OTHER_THAN_ROWS) && !is_video_or_picture(path),
        "{}: this file would hold rows of text, so name it .txt or .csv",
        path.display()
    );
    Ok(())
}

/// What a command reads.
#[derive(Default)]
pub(crate) struct Inputs<'a> {
    pub(crate) files: Vec<&'a Path>,
    /// Its folder may take new files.
    pub(crate) run: Option<&'a Path>,
    /// Whether videos and pictures that foveate did not write may be replaced.
    pub(crate) force: bool,
}

impl Inputs<'_> {
    /// Checks all files that the command will write. Call it before it opens any.
    pub(crate) fn require_free(&self, outputs: &[impl AsRef<Path>]) -> Result<()> {
        let inputs: HashSet<Identity> = self.files.iter().map(|file| Identity::of(file)).collect();
        let run_files: HashSet<Identity> =
            self.run.iter().flat_map(|run| RUN_FILES.map(|name| Identity::of(&run.join(name)))).collect();
        let mut earlier = HashSet::new();
        for output in outputs.iter().map(AsRef::as_ref) {
            let name = output.display();
            let output = if is_stdout(output) { Path::new("-") } else { output };
            let target = resolve(output);
            let identity = Identity::of(output);
            require!(!inputs.contains(&identity), "{name} belongs to the input, and would be lost");
            let is_events = target.file_name().is_some_and(|file| file.to_string_lossy().starts_with(EVENTS));
            require!(!run_files.contains(&identity) && !is_events, "{name} is one of the run's own files");
            require!(earlier.insert(identity), "two outputs cannot share {name}");
            if is_stdout(output) {
                continue;
            }
            let has_content = target.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
            let is_media = is_video_or_picture(output) || is_video_or_picture(&target);
            require!(
                self.force || !(has_content && is_media) || is_signed(&target),
                "{name} was not written by foveate, and would be lost: choose another name, or pass `--force`"
            );
            require!(!target.is_dir(), "{name} is a folder, not a file");
            let in_sweep = SWEEP_FILES.iter().any(|file| target.ends_with(file))
                && target.with_file_name("sweep.json").exists();
            require!(!in_sweep, "{name} would be lost: its folder holds a sweep");
            require_free_folder(target.parent().unwrap_or(&target), self.run)?;
        }
        Ok(())
    }

    /// Checks an output that is replaced by a rename, which would also replace a device or a pipe.
    pub(crate) fn require_replaceable(&self, output: &Path) -> Result<()> {
        self.require_free(&[output])?;
        require!(!is_stdout(output), "{} would be stdout, but this output needs a file", output.display());
        require!(output.is_file() || !output.exists(), "{} is not a plain file", output.display());
        Ok(())
    }

    /// Where a study's report goes in the folder `out`.
    pub(crate) fn report_in(&self, out: &Path) -> Result<PathBuf> {
        require_free_folder(out, self.run)?;
        let report = out.join("report.html");
        self.require_replaceable(&report)?;
        Ok(report)
    }
}

/// Refuses a folder that cannot be made, or that lies in a run other than `own_run`.
pub(crate) fn require_free_folder(folder: &Path, own_run: Option<&Path>) -> Result<()> {
    require!(!is_stdout(folder), "{} would be stdout, but this output needs a folder", folder.display());
    let own_run = own_run.map(resolve);
    for place in resolve(folder).ancestors() {
        let name = place.display();
        require!(place.is_dir() || !place.exists(), "{name} is a file, not a folder");
        let is_run = ["run.json", "config.toml"].iter().all(|file| place.join(file).exists());
        require!(
            !is_run || Some(place) == own_run.as_deref(),
            "{name} already holds a run: write outside it"
        );
    }
    Ok(())
}

/// What all names of one file share: through links, `..`, or another letter case where that is ignored.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    /// A hash, since a handle keeps its file open, and a video may have more frames than can be.
    File(u64),
    /// There is no plain file yet.
    Path(PathBuf),
}

impl Identity {
    fn of(path: &Path) -> Self {
        let path = resolve(path);
        match path.is_file().then(|| Handle::from_path(&path)) {
            Some(Ok(handle)) => Self::File(BuildHasherDefault::<DefaultHasher>::new().hash_one(handle)),
            _ => Self::Path(path),
        }
    }
}

/// The canonical path that `path` will have once its missing folders are made.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let mut resolved = std::env::current_dir().unwrap_or_default();
        for part in path.components() {
            if part == Component::ParentDir {
                resolved.pop();
            } else {
                resolved.push(part);
                resolved = resolved.canonicalize().unwrap_or(resolved);
            }
        }
        resolved
    })
}
