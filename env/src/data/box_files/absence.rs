//! The flags by which LaSOT and GOT-10k mark the frames that do not show their object.

use std::path::{Path, PathBuf};

use crate::data::text::read_text;
use crate::error::DataError;

/// The flags beside a `groundtruth.txt` of LaSOT.
const LASOT_FILES: [&str; 2] = ["full_occlusion.txt", "out_of_view.txt"];
/// Its toolkit keeps them in this folder instead, under the name of the truth.
const LASOT_FOLDER: &str = "absent";
const GOT10K_FILE: &str = "absence.label";
const LIMIT_MIB: u64 = 32;

/// LaSOT's files of flags that lie beside `truth`.
pub(crate) fn lasot_files(truth: &Path) -> Vec<PathBuf> {
    let name = truth.file_name().unwrap_or_default();
    let mut files = vec![truth.with_file_name(LASOT_FOLDER).join(name)];
    if name == "groundtruth.txt" {
        files.extend(LASOT_FILES.map(|file| truth.with_file_name(file)));
    }
    files.retain(|file| file.is_file());
    files
}

/// LaSOT's and GOT-10k's files of flags that lie beside `truth`.
pub(crate) fn all_files(truth: &Path) -> Vec<PathBuf> {
    let mut files = lasot_files(truth);
    files.extend(Some(truth.with_file_name(GOT10K_FILE)).filter(|file| file.is_file()));
    files
}

/// Whether any of `files` marks the object as absent, in each of the truth's rows.
pub(crate) fn read(files: &[PathBuf], truth: &Path, rows: usize) -> Result<Vec<bool>, DataError> {
    let mut absent = vec![false; rows];
    for file in files {
        let flags = read_flags(file)?;
        if flags.len() != rows {
            let cause = format!("it has {} flags, but {} has {rows} rows", flags.len(), truth.display());
            return Err(DataError::new(file, cause));
        }
        absent.iter_mut().zip(flags).for_each(|(absent, flag)| *absent |= flag);
    }
    Ok(absent)
}

fn read_flags(path: &Path) -> Result<Vec<bool>, DataError> {
    let text = read_text(path, LIMIT_MIB)?;
    let words = text.split([',', ';']).flat_map(str::split_whitespace);
    let flag = |(word, number): (&str, usize)| match word {
        "0" => Ok(false),
        "1" => Ok(true),
        _ => Err(DataError::new(path, format!("flag {number} is neither 0 nor 1"))),
    };
    words.zip(1..).map(flag).collect()
}
