//! Guesses what a misspelt name was meant to be.

use strsim::{jaro_winkler, normalized_damerau_levenshtein};

/// The share of letters that a slip leaves right.
const MIN_SIMILARITY: f64 = 0.6;

/// The known name that `word` is most like, if any is near.
pub(super) fn nearest<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    // A key may be right but for its section, so the last part decides.
    let last = |key: &str| key.rsplit('.').next().unwrap_or_default().to_owned();
    let typed = last(word);
    let is_near = |key: &&str| {
        let part = last(key);
        let is_shortened =
            typed.len().min(part.len()) >= 4 && (part.starts_with(&typed) || typed.starts_with(&part));
        is_shortened || normalized_damerau_levenshtein(&typed, &part) >= MIN_SIMILARITY
    };
    let similarity = |key: &str| normalized_damerau_levenshtein(word, key) + jaro_winkler(&typed, &last(key));
    known.filter(is_near).max_by(|a, b| similarity(a).total_cmp(&similarity(b)))
}
