//! The objects that are followed in the current frame.

use anyhow::{Context, Result};
use foveate_env::data::video::Frame;
use foveate_env::metrics::match_by_weight;

use super::detections::Detected;
use super::lifeline::Lifeline;
use crate::inference::online::{OnlineTracker, TrackId, require_box_in_frame};
use crate::inference::tracks::Tracks;

pub(in crate::inference) struct Roster {
    tracker: OnlineTracker,
    /// The frames from one with detections to the next.
    interval: usize,
    /// In the order of the tracker's results.
    live: Vec<Lifeline>,
    ended: Vec<Lifeline>,
    frames: usize,
}

impl Roster {
    pub(in crate::inference) fn new(tracker: OnlineTracker, interval: usize) -> Self {
        Self { tracker, interval, live: Vec::new(), ended: Vec::new(), frames: 0 }
    }

    /// Takes the next `frame`, which has this `number`, and its detections, the surest first.
    pub(in crate::inference) fn update(
        &mut self,
        number: usize,
        frame: &Frame,
        mut detections: Vec<Detected>,
    ) -> Result<()> {
        self.frames += 1;
        detections.retain(|detected| require_box_in_frame(detected.bbox, frame.size()).is_ok());
        let results = self.tracker.update(frame)?;
        self.live.iter_mut().zip(results).for_each(|(lifeline, result)| lifeline.results.push(result));

        let matches = match_by_weight(&self.live, &detections, Lifeline::affinity);
        let mut unmatched = Vec::from_iter(detections.into_iter().map(Some));
        for (index, found) in matches {
            let (lifeline, detected) =
                (&mut self.live[index], unmatched[found].take().expect("it has one match"));
            let bbox = detected.bbox;
            if lifeline.confirm(detected) {
                self.tracker.correct(lifeline.id(), frame, bbox)?;
            }
        }
        for lifeline in self.live.extract_if(.., |lifeline| lifeline.is_over(self.interval)) {
            self.tracker.remove(lifeline.id());
            self.ended.push(lifeline);
        }
        for detected in unmatched.into_iter().flatten().filter(|detected| detected.is_strong) {
            if !self.live.iter().any(|lifeline| lifeline.covers(&detected)) {
                let id = self.tracker.add(frame, detected.bbox).with_context(|| format!("frame {number}"))?;
                self.live.push(Lifeline::new(number, id, detected));
            }
        }
        Ok(())
    }

    /// The tracks that were confirmed, numbered in the order of their beginnings.
    pub(in crate::inference) fn finish(self) -> Tracks {
        let Self { interval, live, mut ended, frames, .. } = self;
        ended.extend(live);
        ended.sort_by_key(Lifeline::id);
        let confirmed = ended.into_iter().filter(|lifeline| lifeline.is_confirmed(interval, frames));
        Tracks(
            confirmed
                .zip(1..)
                .map(|(lifeline, id)| (id, lifeline.into_track(TrackId(id), interval)))
                .collect(),
        )
    }
}
