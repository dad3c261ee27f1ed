//! The first pass over a video, which finds its cuts and the objects to keep framed.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use foveate_env::data::box_files::LabelledRow;
use foveate_env::data::video::{Frame, Timeline, Video};
use foveate_env::framing::CutFinder;
use foveate_env::geometry::BBox;

use super::options::FollowOptions;
use crate::error::require;
use crate::inference::first_box;
use crate::inference::key_frames::KeyFrameTracker;
use crate::inference::online::TrackResult;
use crate::inference::tracker::Tracker;

/// The id and the box of each object that is in view.
type InView = Vec<(u32, BBox)>;

pub(super) struct Subjects {
    /// Those of each frame, the most important first.
    pub(super) boxes: Vec<Vec<BBox>>,
    pub(super) timeline: Timeline,
    /// The indices of the frames that begin a shot.
    pub(super) cuts: Vec<usize>,
}

impl Subjects {
    /// `first` is the frame that `video` has just given.
    pub(super) fn find(
        model: &Tracker,
        video: &mut Video,
        first: Frame,
        options: &FollowOptions,
    ) -> Result<Self> {
        let mut online = model.start();
        let is_online = options.prompts.is_none() && options.tracks.is_none();
        let mut objects = match (&options.prompts, &options.tracks) {
            (Some(prompts), _) => from_prompts(model, video, prompts, options)?,
            (_, Some(tracks)) => from_file(video, tracks, options.skip)?,
            _ => vec![in_view(first_box::add_all(&mut online, video, &first, &options.boxes, options.skip)?)],
        };
        let known = BTreeSet::from_iter(objects.iter().flatten().map(|&(id, _)| id));
        for id in &options.ids {
            require!(known.contains(id), "`--id` is {id}, and no such object is in view");
        }
        require!(!known.is_empty(), "no object is in view in the frames to follow");

        let (mut frame, mut cuts, mut times) = (first, CutFinder::default(), Vec::new());
        loop {
            cuts.push(&frame);
            times.push(video.time());
            model.setup.report_frames(times.len() as u64, None);
            let Some(next) = model.next_frame(video, options.end)? else { break };
            frame = next;
            if is_online {
                objects.push(in_view(online.update(&frame)?));
            }
        }
        model.setup.report_frames(0, Some(0));
        objects.resize(times.len(), Vec::new());
        let boxes = objects.into_iter().map(|objects| chosen(objects, &options.ids)).collect();
        Ok(Self { boxes, timeline: Timeline::of_times(times), cuts: cuts.cuts() })
    }
}

fn from_prompts(
    model: &Tracker,
    video: &mut Video,
    file: &Path,
    options: &FollowOptions,
) -> Result<Vec<InView>> {
    let mut tracker = KeyFrameTracker::from_file(model, video, file, options.skip, options.end)?;
    tracker.finish()?;
    let (tracks, _) = tracker.join();
    Ok(tracker
        .frames()
        .map(|number| in_view(tracks.at(number).into_iter().map(|(result, _)| result)))
        .collect())
}

fn from_file(video: &mut Video, file: &Path, skip: usize) -> Result<Vec<InView>> {
    let length = video.timeline()?.length();
    let mut objects = vec![Vec::new(); length];
    for row in LabelledRow::read_all(file, None).context("`--tracks`")? {
        let LabelledRow { line, frame, id, .. } = row;
        require!(
            frame <= length,
            "{}: line {line}: there is no frame {frame}, since the video has {length}",
            file.display()
        );
        objects[frame - 1]
            .extend(row.bbox().filter(|_| !row.is_lost).map(|bbox| (id.unwrap_or_default(), bbox)));
    }
    Ok(objects.split_off(skip))
}

fn in_view(results: impl IntoIterator<Item = TrackResult>) -> InView {
    results.into_iter().filter(|result| !result.lost).map(|result| (result.id.0, result.bbox)).collect()
}

/// The boxes of `ids` in that order, or without any those of all objects by their ids.
fn chosen(mut objects: InView, ids: &[u32]) -> Vec<BBox> {
    objects.retain(|(id, _)| ids.is_empty() || ids.contains(id));
    objects.sort_by_key(|&(id, _)| (ids.iter().position(|&own| own == id), id));
    objects.into_iter().map(|(_, bbox)| bbox).collect()
}
