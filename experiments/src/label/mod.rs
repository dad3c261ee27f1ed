//! The page on which a user draws, tracks and corrects boxes.
//!
//! The [prompts' file](prompt_file) holds all of the user's work. One thread [tracks](tracking) from it, and the
//! [server] shows what that has found.

mod export;
mod project;
mod prompt_file;
mod server;
mod tracking;
mod view;

pub use server::LabelServer;
