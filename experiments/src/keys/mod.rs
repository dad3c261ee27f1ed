//! How a task declares its keys. One expression names a key, gives its default, range and meaning, and reads it.

mod declaration;
pub(crate) mod entries;
mod reader;

pub(crate) use entries::{Entries, Text};
pub(crate) use reader::{Key, Keys, LoadMode, Usage};
