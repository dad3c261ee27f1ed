//! A track apart from its network, as numbers that can be stored.

use anyhow::Result;
use burn::prelude::*;
use foveate_env::data::video::{Frame, Patch};
use foveate_env::geometry::RotatedBox;
use foveate_models::ops::{Tensors, upload, values};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::cues::Knowledge;
use super::track::VideoTrack;
use super::update::Tracking;
use crate::error::require;

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedTrack {
    tensors: Vec<ByteBuf>,
    memory_progress: Vec<f32>,
    patch: Patch,
    known: Knowledge,
    runner_up: Option<RotatedBox>,
    scans: usize,
}

impl SavedTrack {
    pub(crate) fn of(track: &VideoTrack) -> Self {
        let mut track = track.clone();
        let mut tensors = Vec::new();
        track.replace_each(&mut |_, tensor| {
            tensors
                .push(ByteBuf::from(Vec::from_iter(values(tensor).into_iter().flat_map(f32::to_le_bytes))));
            None
        });
        let memory_progress = track.memory.progress().map(|progress| *progress).collect();
        let VideoTrack { patch, known, runner_up, scans, .. } = track;
        Self { tensors, memory_progress, patch, known, runner_up, scans }
    }

    pub(crate) fn restore(self, tracking: Tracking) -> Result<VideoTrack> {
        let Self { tensors, memory_progress, patch, known, runner_up, scans } = self;
        // All tracks of a network have tensors of the same shapes, so any new one can take the values.
        let blank =
            tracking.start(&Frame::from_rgb8(16, 16, vec![0; 768])?, RotatedBox::square([8.0; 2], 8.0));
        let mut track = VideoTrack { patch, known, runner_up, scans, ..blank };
        track.memory.progress().zip(memory_progress).for_each(|(progress, saved)| *progress = saved);
        let (mut tensors, mut fit) = (tensors.into_iter(), true);
        track.replace_each(&mut |_, blank: Tensor<1>| {
            let bytes = tensors.next().filter(|bytes| bytes.len() == size_of::<f32>() * blank.dims()[0]);
            fit &= bytes.is_some();
            let numbers = bytes?.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
            Some(upload(numbers, blank.dims(), &blank.device()))
        });
        require!(fit, "its tensors are not those of this tracker");
        Ok(track)
    }
}
