//! Classifying large images with a pretrained encoder: a glance at the whole, then glimpses until it is sure.

mod agent;
mod gaze;
mod images;
mod objective;
mod photo;
mod sampling;
mod task;
mod video;

pub(crate) use agent::PhotoAgent;
pub(crate) use photo::Photo;
pub(crate) use task::build;
