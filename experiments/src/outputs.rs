//! The one guard for what a command is told to write: it may replace no input, and touch no other run.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use same_file::Handle;

use crate::error::require;

/// What foveate itself keeps in a run folder.
const RUN_FILES: [&str; 13] = [
    "run.json",
    "config.toml",
    "metrics.jsonl",
    "events.out.tfevents.foveate",
    "result.json",
    "report.html",
    "episodes.gif",
    "log.txt",
    "unfinished",
    ".lock",
    "checkpoint",
    "checkpoint/last.ckpt",
    "checkpoint/best.ckpt",
];

/// The same for the folder of a sweep.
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

/// What a command reads.
#[derive(Default)]
pub(crate) struct Inputs<'a> {
    pub(crate) files: Vec<&'a Path>,
    /// Its folder may take new files.
    pub(crate) run: Option<&'a Path>,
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
            let target = resolve(output);
            let identity = Identity::of(output);
            require!(!inputs.contains(&identity), "{name} belongs to the input, and would be lost");
            require!(!run_files.contains(&identity), "{name} is one of the run's own files");
            require!(earlier.insert(identity), "two outputs cannot share {name}");
            require!(!target.is_dir(), "{name} is a folder, not a file");
            let in_sweep = SWEEP_FILES.iter().any(|file| target.ends_with(file))
                && target.with_file_name("sweep.json").exists();
            require!(!in_sweep, "{name} would be lost: its folder holds a sweep");
            require_free_folder(target.parent().unwrap_or(&target), self.run)?;
        }
        Ok(())
    }

    /// The same for one file that is replaced by a rename, which would also replace a device or a pipe.
    pub(crate) fn require_replaceable(&self, output: &Path) -> Result<()> {
        self.require_free(&[output])?;
        require!(output.is_file() || !output.exists(), "{} is not a plain file", output.display());
        Ok(())
    }

    /// Where a study's report goes in the folder `out`.
    pub(crate) fn report_in(&self, out: &Path) -> Result<PathBuf> {
        let report = out.join("report.html");
        self.require_replaceable(&report)?;
        Ok(report)
    }
}

/// Refuses a folder that cannot be made, or that lies in a run other than `own_run`.
pub(crate) fn require_free_folder(folder: &Path, own_run: Option<&Path>) -> Result<()> {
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

/// The same for all names of one file: through links, `..`, or another letter case where that is ignored.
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
