//! Pairs the sequences of a benchmark with a tracker's files for them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::data::listing::{file_name, has_extension, sorted_entries};
use crate::data::video::sequence::{find_sequences, object_number};
use crate::error::DataError;

/// The files of one object in one sequence.
#[derive(Clone, Debug)]
pub struct SequenceFiles {
    /// The name of the sequence's folder. Of several objects, each adds its number, as in `Jogging.2`.
    pub name: String,
    /// The tracker's boxes, if it has any.
    pub result: Option<PathBuf>,
    /// The true ones.
    pub truth: PathBuf,
}

/// Each sequence in `sequences`, or in its folders as in LaSOT, with its file in `results`. There is at least one.
pub fn pair_sequences(results: &Path, sequences: &Path) -> Result<Vec<SequenceFiles>, DataError> {
    let truths = find_sequences(sequences)?;
    let mut by_key = BTreeMap::<_, Vec<PathBuf>>::new();
    for file in sorted_entries(results)?.into_iter().filter(|file| has_extension(file, "txt csv")) {
        by_key.entry(key(&file_name(&file.with_extension("")))).or_default().push(file);
    }
    let mut seen = BTreeMap::new();
    let pair = |(name, truth): (String, PathBuf)| {
        if let Some(twin) = seen.insert(key(&name), truth.clone()) {
            return Err(DataError::new(&truth, format!("its sequence has the name of {}'s", twin.display())));
        }
        // Some toolkits number an object though it is its sequence's only one, as in `Human4-2`.
        let numbered = || by_key.get(&key(&format!("{name}.{}", object_number(&truth)?)));
        let mut files = by_key.get(&key(&name)).or_else(numbered).cloned().unwrap_or_default();
        if files.iter().any(|file| has_extension(file, "txt")) {
            files.retain(|file| has_extension(file, "txt"));
        }
        if let [first, second, ..] = &files[..] {
            return Err(DataError::new(second, format!("{} is a result for {name} too", first.display())));
        }
        Ok(SequenceFiles { name, result: files.pop(), truth })
    };
    truths.into_iter().map(pair).collect()
}

/// Toolkits write `Jogging.1`, `Jogging-1` or `jogging_1`.
fn key(name: &str) -> String {
    name.to_lowercase().replace(['-', '_'], ".")
}
