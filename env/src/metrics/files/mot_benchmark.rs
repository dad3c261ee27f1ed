//! The editions of MOTChallenge, and what the classes of their ground truth mean.

use std::path::Path;
use std::str::FromStr;

use crate::data::box_files::tracks::TrackRow;
use crate::error::DataError;

const PEDESTRIAN: u8 = 1;
const NON_MOTORIZED_VEHICLE: u8 = 6;
/// A person on a vehicle, a static person, a distractor and a reflection.
const DISTRACTORS: [u8; 4] = [2, 7, 8, 12];
const MAX_CLASS: u8 = 13;

/// The edition of MOTChallenge whose rules apply to a ground truth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MotBenchmark {
    /// There are no classes.
    Mot15,
    /// Pedestrians are scored, and a box that is found on a distractor is dropped. MOT16 has the same rules.
    Mot17,
    /// As MOT17, and non-motorized vehicles are distractors too.
    Mot20,
}

/// What a true box counts as.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Scored,
    /// A box that matches it is dropped.
    Distractor,
    /// A box that matches it is a false positive.
    Ignored,
}

impl FromStr for MotBenchmark {
    type Err = String;

    /// Reads `mot15`, `mot16`, `mot17` or `mot20`, in any letter case.
    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_lowercase().as_str() {
            "mot15" => Ok(Self::Mot15),
            "mot16" | "mot17" => Ok(Self::Mot17),
            "mot20" => Ok(Self::Mot20),
            _ => Err(format!("`{name}` is none of mot15, mot16, mot17 and mot20")),
        }
    }
}

impl MotBenchmark {
    /// Tells MOT15 by the rows, and MOT20 by the sequence's folder, as in `MOT20-01/gt/gt.txt`.
    pub(super) fn infer(truth: &Path, rows: &[TrackRow]) -> Self {
        let name = truth.display();
        let has_class = |wanted: u8| rows.iter().any(|row| class(row) == Some(wanted));
        if rows.iter().all(|row| row.has_mot15_length || class(row).is_none()) {
            if rows.iter().all(|row| class(row).is_some()) && DISTRACTORS.into_iter().any(has_class) {
                tracing::warn!("{name} is as wide as MOT15; if it has classes, pass `--benchmark mot17`");
            }
            return Self::Mot15;
        }
        let path = std::path::absolute(truth).unwrap_or_default();
        if path.iter().rev().take(3).any(|part| part.to_string_lossy().starts_with("MOT20-")) {
            return Self::Mot20;
        }
        if has_class(NON_MOTORIZED_VEHICLE) {
            tracing::warn!(
                "{name} is scored as MOT17; for MOT20, whose class 6 is a distractor, \
                 pass `--benchmark mot20`"
            );
        }
        Self::Mot17
    }

    /// The role of each row of the ground truth.
    pub(super) fn roles(self, truth: &Path, rows: &[TrackRow]) -> Result<Vec<Role>, DataError> {
        let role = |row: &TrackRow| {
            self.role(row).ok_or_else(|| {
                let cause = format!(
                    "line {}: it has no class from 1 to {MAX_CLASS}; \
                     to leave classes unread, pass `--benchmark mot15`",
                    row.line
                );
                DataError::new(truth, cause)
            })
        };
        let roles: Vec<Role> = rows.iter().map(role).collect::<Result<_, _>>()?;
        let others = rows
            .iter()
            .zip(&roles)
            .filter(|&(row, &role)| !row.is_zero_marked && role != Role::Scored)
            .count();
        if others > 0 {
            tracing::warn!(
                "{others} boxes of {} are not of class 1, and so not scored; \
                 to score every class, pass `--benchmark mot15`",
                truth.display()
            );
        }
        Ok(roles)
    }

    fn role(self, row: &TrackRow) -> Option<Role> {
        let class = if self == Self::Mot15 { PEDESTRIAN } else { class(row)? };
        Some(match class {
            PEDESTRIAN if !row.is_zero_marked => Role::Scored,
            NON_MOTORIZED_VEHICLE if self == Self::Mot20 => Role::Distractor,
            _ if DISTRACTORS.contains(&class) => Role::Distractor,
            _ => Role::Ignored,
        })
    }
}

/// The row's class, if it is one of MOTChallenge's.
fn class(row: &TrackRow) -> Option<u8> {
    (1..=MAX_CLASS).find(|&class| row.class == Some(class.into()))
}
