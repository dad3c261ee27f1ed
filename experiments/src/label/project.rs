//! What the thread that tracks shares with those that answer the page.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use foveate_env::data::video::{Scrubber, Timeline, Video};

use super::prompt_file::PromptFile;
use crate::inference::{ReviewSpan, Tracks};
use crate::train::Setup;

/// The frames that a step back decodes, since more steps are likely to follow.
const STRETCH: usize = 10;

pub(super) struct Project {
    /// Each use opens it again, so that no two share a position.
    pub(super) video: Mutex<Video>,
    pub(super) timeline: Arc<Timeline>,
    pub(super) size: [usize; 2],
    /// The page's own reader.
    pub(super) frames: Mutex<Scrubber>,
    pub(super) prompts: Mutex<PromptFile>,
    pub(super) tracked: Mutex<Arc<Tracked>>,
    pub(super) is_paused: AtomicBool,
    pub(super) setup: Setup,
}

/// How far tracking has come.
#[derive(Default)]
pub(super) struct Tracked {
    /// It rises with each new one.
    pub(super) version: u64,
    /// That of the prompts that it comes from.
    pub(super) revision: u64,
    pub(super) tracks: Tracks,
    pub(super) review: Vec<ReviewSpan>,
    pub(super) steps_left: usize,
    /// Why tracking has paused itself.
    pub(super) failure: Option<String>,
}

impl Project {
    pub(super) fn open(mut video: Video, prompts: &Path, setup: &Setup) -> Result<Self> {
        let (timeline, size) = (video.timeline()?, video.read_at(0)?.size());
        Ok(Self {
            frames: Scrubber::new(video.reopen()?, STRETCH).into(),
            video: video.into(),
            prompts: PromptFile::open(prompts, timeline.length(), size)?.into(),
            timeline,
            size,
            tracked: Mutex::default(),
            is_paused: AtomicBool::new(false),
            setup: setup.clone(),
        })
    }

    pub(super) fn tracked(&self) -> Arc<Tracked> {
        lock(&self.tracked).clone()
    }
}

/// A request that has panicked must not keep the next edit from being saved.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
