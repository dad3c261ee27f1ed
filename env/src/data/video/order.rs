//! Orders the files of frames by the numbers in their names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::data::listing::file_name;

/// For sorting, numbers are padded with zeros to this many digits.
const NUMBER_WIDTH: usize = 20;

/// Sorts `files`, or says why their order is ambiguous.
pub(super) fn sort(files: Vec<PathBuf>) -> Result<Vec<PathBuf>, String> {
    let sorted = |as_decimals| {
        let mut files = files.clone();
        files.sort_by_cached_key(|file| sort_key(&stem(file), as_decimals));
        files
    };
    let as_integers = sorted(false);
    let as_decimals = sorted(true);
    let ambiguous = |a: &Path, b: &Path, cause: &str| {
        Err(format!("its frames {} and {} {cause}: number them 1, 2, 3…", file_name(a), file_name(b)))
    };
    if let Some([a, b]) = as_integers.array_windows().find(|[a, b]| stem(a) == stem(b)) {
        return ambiguous(a, b, "have one name");
    }
    let with_sign = |has_sign| files.iter().find(|file| has_minus_sign(&stem(file)) == has_sign);
    if let Some((a, b)) = with_sign(true).zip(with_sign(false)) {
        return ambiguous(a, b, "may have numbers of opposite signs");
    }
    let Some((a, b)) = as_integers.iter().zip(&as_decimals).find(|(a, b)| a != b) else {
        return Ok(as_integers);
    };

    // `1.05` is a decimal, and `1.10` beside `1.9` is two integers.
    let stems: Vec<String> = files.iter().map(|file| stem(file)).collect();
    let fractions =
        || stems.iter().flat_map(|stem| runs(stem)).filter(|run| run.is_fraction && run.text.len() > 1);
    let has_leading_zero = fractions().any(|run| run.text.starts_with(b"0"));
    let has_trailing_zero = fractions().any(|run| run.text.ends_with(b"0"));
    match (has_leading_zero, has_trailing_zero) {
        _ if fractions().next().is_none() => Ok(as_decimals),
        (true, false) => Ok(as_decimals),
        (false, true) => Ok(as_integers),
        _ => ambiguous(a, b, "have one order as decimals, and another as pairs of integers"),
    }
}

/// Refuses frames beside their masks, depth maps or the like: two kinds of name that both recur, or share a number.
pub(super) fn require_one_series(files: &[PathBuf]) -> Result<(), String> {
    let mut series = BTreeMap::<String, Vec<&PathBuf>>::new();
    let mut numbered = BTreeMap::<Vec<Vec<u8>>, (String, &PathBuf)>::new();
    let mut clash = None;
    for file in files {
        let name = stem(file);
        let words = name.replace(|letter: char| letter.is_ascii_digit() || ".,".contains(letter), "");
        let numbers =
            Vec::from_iter(sort_key(&name, false).into_iter().filter(|run| run[0].is_ascii_digit()));
        let (other_words, other) = numbered.entry(numbers).or_insert((words.clone(), file));
        clash =
            clash.or((*other_words != words && name.contains(char::is_numeric)).then_some([*other, file]));
        series.entry(words).or_default().push(file);
    }
    let mut recurring = series.values().filter(|files| files.len() > 1).map(|files| files[0]);
    match clash.or(recurring.next().zip(recurring.next()).map(<[_; 2]>::from)) {
        Some([a, b]) => Err(format!(
            "it holds two series of numbered images, such as {} and {}: give the frames a folder of their own",
            file_name(a),
            file_name(b)
        )),
        None => Ok(()),
    }
}

/// A stretch of a name that has only digits, or none.
struct Run<'a> {
    text: &'a [u8],
    /// Whether it is digits that follow digits and a decimal mark.
    is_fraction: bool,
}

fn runs(stem: &str) -> Vec<Run<'_>> {
    let texts = Vec::from_iter(stem.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()));
    let follows_mark = |index: usize| index >= 2 && matches!(texts[index - 1], b"." | b",");
    // A number with two marks, as a date or a version has, is no decimal.
    let is_fraction = |index: usize| {
        follows_mark(index)
            && !follows_mark(index - 2)
            && !(index + 2 < texts.len() && follows_mark(index + 2))
    };
    texts.iter().enumerate().map(|(index, text)| Run { text, is_fraction: is_fraction(index) }).collect()
}

/// A key under which `frame9` comes before `Frame10`.
fn sort_key(stem: &str, as_decimals: bool) -> Vec<Vec<u8>> {
    let mut key: Vec<Vec<u8>> = Vec::new();
    for Run { text, is_fraction } in runs(stem) {
        if as_decimals && is_fraction {
            // The mark goes, and the fraction joins its integer, so that 1 < 1.05 < 1.1 whatever follows.
            key.pop();
            key.last_mut().expect("an integer precedes the mark").extend(text);
        } else {
            let padding = if text[0].is_ascii_digit() { NUMBER_WIDTH.saturating_sub(text.len()) } else { 0 };
            key.push([&vec![b'0'; padding], text].concat());
        }
    }
    key
}

/// A hyphen after a letter, a digit or a bracket only joins two parts of a name.
fn has_minus_sign(stem: &str) -> bool {
    let is_sign = |&[before, sign, digit]: &[u8; 3]| {
        b" _=-".contains(&before) && sign == b'-' && digit.is_ascii_digit()
    };
    format!(" {stem}").as_bytes().array_windows().any(is_sign)
}

fn stem(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sorted(names: &str) -> Result<String, String> {
        let files = sort(names.split(' ').rev().map(PathBuf::from).collect())?;
        Ok(Vec::from_iter(files.iter().map(|file| file_name(file))).join(" "))
    }

    #[test]
    fn frames_are_sorted_by_the_values_of_their_numbers() {
        for names in [
            "frame1.png frame9.jpg Frame10.png frame011.png",
            "1.0.png 1.05.png 1.1.png 2.png 10.0.png",
            "t=0,05s.png t=0,1s.png t=0,15s.png",
            "cam1.1.png cam1.9.png cam1.10.png cam2.1.png",
            "t0.5s.png t1s.png t1.5s.png",
            "1.2.9.png 1.2.11.png 1.11.2.png",
            "0.500.png 0.750.png 1.000.png",
            "clip-9.png clip-10.png",
            "10.0.0.7_9.png 10.0.0.7_10.png",
        ] {
            assert_eq!(sorted(names).as_deref(), Ok(names));
            assert_eq!(require_one_series(&Vec::from_iter(names.split(' ').map(PathBuf::from))), Ok(()));
        }
    }

    #[test]
    fn two_series_are_named() {
        for (names, named) in [
            ("01.jpg 01_mask.png 02.jpg", "01.jpg and 01_mask.png"),
            ("depth_5.png depth_7.png rgb_4.png rgb_6.png", "depth_5.png and rgb_4.png"),
        ] {
            let files = Vec::from_iter(names.split(' ').map(PathBuf::from));
            assert!(require_one_series(&files).unwrap_err().contains(named));
        }
    }

    #[test]
    fn an_ambiguous_order_is_refused() {
        for (names, cause) in [
            ("0.25.png 0.5.png", "as decimals"),
            ("-2.png -1.png 0.png", "opposite signs"),
            ("1.jpg 1.tif 2.jpg", "one name"),
        ] {
            assert!(sorted(names).unwrap_err().contains(cause), "{names}");
        }
    }
}
