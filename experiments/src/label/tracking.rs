//! Tracks from the latest prompts, for as long as the page is served.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::project::{Project, Tracked, lock};
use crate::inference::{KeyFrameTracker, Tracker};

/// How often an idle tracker looks for an edit.
const NAP: Duration = Duration::from_millis(15);
/// It tracks at least so many times as long as it takes to show the result, which matters in a long video.
const TRACKING_SHARE: u32 = 8;

/// Returns once a stop is asked for.
pub(super) fn track_until_stopped(model: &Tracker, project: &Project) -> Result<()> {
    let file = lock(&project.prompts).path.clone();
    let mut tracker =
        KeyFrameTracker::new(model, &lock(&project.video), &file, 1..=project.timeline.length())?;
    let (mut revision, mut next_showing) = (0, Instant::now());
    while project.setup.stop.check().is_ok() {
        let edited = Some(lock(&project.prompts)).filter(|file| file.revision != revision);
        let edited = edited.map(|file| (file.revision, file.prompts.clone()));
        let mut failure = None;
        if let Some((latest, prompts)) = edited {
            tracker.set_prompts(prompts);
            (revision, next_showing) = (latest, Instant::now());
        } else if tracker.steps_left() == 0 || project.is_paused.load(Ordering::Relaxed) {
            std::thread::sleep(NAP);
            continue;
        } else if let Err(error) = tracker.advance() {
            project.is_paused.store(true, Ordering::Relaxed);
            failure = Some(format!("{error:#}"));
        }

        let (steps_left, start) = (tracker.steps_left(), Instant::now());
        if start >= next_showing || steps_left == 0 || project.is_paused.load(Ordering::Relaxed) {
            let (tracks, review) = tracker.join();
            let version = project.tracked().version + 1;
            *lock(&project.tracked) =
                Arc::new(Tracked { version, revision, tracks, review, steps_left, failure });
            next_showing = Instant::now() + TRACKING_SHARE * start.elapsed();
        }
        if steps_left == 0 {
            tracker.save();
        }
    }
    tracker.save();
    Ok(())
}
