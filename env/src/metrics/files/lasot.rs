//! LaSOT's flags for absent frames, and the rules by which its MATLAB toolkit scores a sequence.

use std::path::{Path, PathBuf};

use crate::data::box_files::Region;
use crate::data::read_text;
use crate::error::DataError;
use crate::metrics::sot::FrameScore;

/// The flags beside a `groundtruth.txt` of the data set.
const FLAG_FILES: [&str; 2] = ["full_occlusion.txt", "out_of_view.txt"];
/// The toolkit keeps them in this folder instead, under the name of the truth.
const FLAG_FOLDER: &str = "absent";
const LIMIT_MIB: u64 = 32;

/// Whether the object is absent in each of the truth's rows. `None` if no flags lie beside it.
pub(super) fn absent_flags(truth: &Path, rows: usize) -> Result<Option<Vec<bool>>, DataError> {
    let files = flag_files(truth);
    if files.is_empty() {
        return Ok(None);
    }
    let mut absent = vec![false; rows];
    for file in &files {
        let flags = read_flags(file)?;
        if flags.len() != rows {
            let cause = format!("it has {} flags, but {} has {rows} rows", flags.len(), truth.display());
            return Err(DataError::new(file, cause));
        }
        absent.iter_mut().zip(flags).for_each(|(absent, flag)| *absent |= flag);
    }
    tracing::info!(
        "{} has LaSOT's flags, so its toolkit's rules hold: {} absent frames count as misses",
        truth.display(),
        absent.iter().filter(|&&absent| absent).count()
    );
    Ok(Some(absent))
}

/// A score for every row of the truth. The first box is the true one, and a missing box repeats the last.
pub(super) fn frame_scores(
    predictions: &[Region],
    targets: &[Region],
    absent: &[bool],
) -> impl Iterator<Item = FrameScore> {
    let mut last_box = None;
    targets.iter().zip(absent).enumerate().map(move |(frame, (target, &absent))| {
        last_box = predictions.get(frame).and_then(|region| region.bbox()).or(last_box);
        match target.bbox().filter(|target| target.values().iter().all(|&value| value > 0.0)) {
            _ if absent => FrameScore::MISS,
            Some(target) if frame == 0 => FrameScore::new(Some(target), target),
            Some(target) => FrameScore::new(last_box, target),
            // The toolkit marks such a frame with errors of −1, which pass every threshold of precision.
            None => FrameScore { iou: 0.0, centre_error: 0.0 },
        }
    })
}

fn flag_files(truth: &Path) -> Vec<PathBuf> {
    let name = truth.file_name().unwrap_or_default();
    let mut files = vec![truth.with_file_name(FLAG_FOLDER).join(name)];
    if name == "groundtruth.txt" {
        files.extend(FLAG_FILES.map(|file| truth.with_file_name(file)));
    }
    files.retain(|file| file.is_file());
    files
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
