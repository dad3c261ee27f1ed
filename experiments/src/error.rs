//! Tells the user's mistakes from other failures.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use foveate_env::DataError;
use foveate_env::games::GymError;
use foveate_models::optimizers::InvalidOption;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct BadInput(pub(crate) String);

/// An error in arguments, config or input, from a format string.
macro_rules! bad_input {
    ($($format:tt)*) => {
        anyhow::Error::new($crate::error::BadInput(format!($($format)*)))
    };
}
pub(crate) use bad_input;

/// Returns a [`bad_input`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($format:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::bad_input!($($format)*));
        }
    };
}
pub(crate) use require;

/// Refuses the value of a key or a flag outside its range.
pub(crate) fn require_within<T: PartialOrd + Debug>(
    key: &str,
    value: T,
    range: RangeInclusive<T>,
) -> anyhow::Result<()> {
    require!(
        range.contains(&value),
        "`{key}` must be from {:?} to {:?}, but is {value:?}",
        range.start(),
        range.end()
    );
    Ok(())
}

/// Whether arguments, a config or an input file caused `error`.
pub fn is_bad_input(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        let refused = cause.downcast_ref::<GymError>().is_some_and(|error| error.refused);
        let bad_file = cause.downcast_ref::<DataError>().is_some_and(DataError::is_bad_input);
        refused || bad_file || cause.is::<BadInput>() || cause.is::<InvalidOption>()
    })
}
