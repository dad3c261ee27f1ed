//! One digit's record, which both file formats hold.

use std::error::Error;

pub(super) type ParseResult<T> = Result<T, Box<dyn Error>>;

/// The names of the numeric fields, in the order of [`DigitBox::values`].
pub(super) const FIELDS: [&str; 5] = ["label", "left", "top", "width", "height"];

pub(super) struct DigitBox {
    /// The name of the image.
    pub(super) file: String,
    pub(super) values: [f64; FIELDS.len()],
}
