//! The commands that measure, compare and score.

pub mod bench;
pub mod check;
pub mod compare;
pub mod optimize;
pub mod race;
pub mod reproduce;
pub mod score;
mod short_run;
pub mod solve;
pub mod sweep;
