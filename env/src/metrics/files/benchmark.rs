//! Pairs the sequences of a benchmark with a tracker's files for them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::data::listing::{file_name, has_extension, sorted_entries, subfolders};
use crate::data::video::sequence::ground_truth_files;
use crate::error::DataError;

/// The files of one object in one sequence.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SequenceFiles {
    /// That of its folder. Where a folder has several objects, their numbers follow, as in `Jogging.2`.
    pub name: String,
    /// The tracker's boxes, if it has any.
    pub result: Option<PathBuf>,
    /// The true ones.
    pub truth: PathBuf,
}

/// Each sequence in `sequences`, or in its folders as in LaSOT, with its file in `results`. There is at least one.
pub fn pair_sequences(results: &Path, sequences: &Path) -> Result<Vec<SequenceFiles>, DataError> {
    let mut truths = Vec::new();
    for folder in subfolders(sequences)? {
        let own = named_truths(&folder)?;
        if own.is_empty() {
            for inner in subfolders(&folder)? {
                truths.extend(named_truths(&inner)?);
            }
        }
        truths.extend(own);
    }
    if truths.is_empty() {
        return Err(DataError::new(sequences, "none of its folders holds a groundtruth file"));
    }

    let mut by_key = BTreeMap::<_, Vec<PathBuf>>::new();
    for file in sorted_entries(results)?.into_iter().filter(|file| has_extension(file, &["txt", "csv"])) {
        by_key.entry(key(&file_name(&file.with_extension("")))).or_default().push(file);
    }
    let mut seen = BTreeMap::new();
    let pair = |(name, truth): (String, PathBuf)| {
        if let Some(twin) = seen.insert(key(&name), truth.clone()) {
            return Err(DataError::new(&truth, format!("its sequence has the name of {}'s", twin.display())));
        }
        // Some toolkits number an object though it is its sequence's only one, as in `Human4-2`.
        let numbered = || by_key.get(&key(&format!("{name}.{}", number(&truth)?)));
        let mut files = by_key.get(&key(&name)).or_else(numbered).cloned().unwrap_or_default();
        if files.iter().any(|file| has_extension(file, &["txt"])) {
            files.retain(|file| has_extension(file, &["txt"]));
        }
        if let [first, second, ..] = &files[..] {
            return Err(DataError::new(second, format!("{} is a result for {name} too", first.display())));
        }
        Ok(SequenceFiles { name, result: files.pop(), truth })
    };
    truths.into_iter().map(pair).collect()
}

fn named_truths(folder: &Path) -> Result<Vec<(String, PathBuf)>, DataError> {
    let files = ground_truth_files(folder)?;
    let name = |file: &Path| match number(file) {
        Some(number) if files.len() > 1 => format!("{}.{number}", file_name(folder)),
        _ => file_name(folder),
    };
    Ok(files.iter().map(|file| (name(file), file.clone())).collect())
}

/// The 2 of `groundtruth_rect.2.txt`.
fn number(truth: &Path) -> Option<String> {
    Some(truth.with_extension("").extension()?.to_string_lossy().into_owned())
}

/// Toolkits write `Jogging.1`, `Jogging-1` or `jogging_1`.
fn key(name: &str) -> String {
    name.to_lowercase().replace(['-', '_'], ".")
}
