//! What a player did in each step of an episode, and the pictures of where it looked.

use std::collections::BTreeMap;

use foveate_env::data::video::Frame;
use foveate_env::games::{Action, StepType, TimeStep};
use foveate_env::geometry::{BBox, Point, RotatedBox};
use serde::Serialize;

use super::envs::GameEnvs;
use super::player::Player;
use super::render::picture_of;

/// The episodes that get a scan path, and the most gazes of one.
const SCAN_PATHS: usize = 3;
const MAX_GAZES: usize = 24;
const PATH_COLOUR: [u8; 3] = [255, 196, 0];

/// Entry t of each list belongs to the observation after t actions.
#[derive(Default, Serialize)]
pub(super) struct EpisodeTrace {
    /// The middle of the sharpest box, in the environment's own pixels. A player without a retina has none.
    gaze: Vec<Option<Point>>,
    action: Vec<Action>,
    reward: Vec<f32>,
    #[serde(skip)]
    foveae: Vec<RotatedBox>,
    /// The observation of the last gaze in its scan path.
    #[serde(skip)]
    picture: Option<Frame>,
}

/// It is told each step of [`play`](super::play).
#[derive(Default)]
pub(super) struct Tracer {
    /// In the order of their starts.
    pub(super) episodes: Vec<EpisodeTrace>,
    /// The index of each instance's episode.
    under_way: BTreeMap<usize, usize>,
}

impl Tracer {
    pub(super) fn add(&mut self, envs: &GameEnvs, player: &dyn Player, instance: usize, step: &TimeStep) {
        if step.step_type == StepType::First {
            self.under_way.insert(instance, self.episodes.len());
            self.episodes.push(EpisodeTrace::default());
        }
        let index = self.under_way[&instance];
        let trace = &mut self.episodes[index];
        if let Some(action) = envs.last_action(instance) {
            trace.action.push(action.clone());
            trace.reward.push(step.reward);
        }
        if step.step_type.is_last() {
            return;
        }
        let glimpse = player.glimpse(instance, &envs.episodes[instance]);
        let fovea = glimpse.map(|glimpse| glimpse.boxes(envs.spec().obs_shape)[0]);
        trace.gaze.push(fovea.map(|fovea| envs.transform.box_in_input(fovea).centre));
        trace.foveae.extend(fovea);
        if index < SCAN_PATHS && (1..=MAX_GAZES).contains(&trace.foveae.len()) {
            trace.picture = Some(picture_of(envs.spec(), &step.observation));
        }
    }

    /// The scan paths of the first episodes and a heat map of all gazes, each with its caption.
    pub(super) fn figures(&self, observed_width: usize) -> Vec<(String, Frame)> {
        let mut figures = Vec::new();
        let Some(ground) = self.episodes.first().and_then(|trace| trace.picture.clone()) else {
            return figures;
        };
        let scale = ground.size()[0] as f32 / observed_width as f32;
        let enlarged = |fovea: &RotatedBox| fovea.transformed([0.0; 2], scale).bounds();
        for (trace, number) in self.episodes.iter().zip(1..) {
            let Some(mut picture) = trace.picture.clone() else { break };
            let path = Vec::from_iter(trace.foveae.iter().take(MAX_GAZES).filter_map(enlarged));
            draw_path(&mut picture, &path);
            figures.push((
                format!("Episode {number}: its first {} gazes, on the last one's picture", path.len()),
                picture,
            ));
        }
        let mut heat_map = ground.exposed([0.5; 3]);
        heat_map.tint_by_cover(self.episodes.iter().flat_map(|trace| &trace.foveae).filter_map(enlarged));
        figures.push((
            format!("How often the fovea covered each place, in {} episodes", self.episodes.len()),
            heat_map,
        ));
        figures
    }
}

/// A place has the number of the first gaze at it.
fn draw_path(picture: &mut Frame, path: &[BBox]) {
    path.windows(2).for_each(|pair| picture.line(pair[0].centre(), pair[1].centre(), PATH_COLOUR));
    path.last().into_iter().for_each(|&last| picture.outline_in(last, PATH_COLOUR));
    for (index, fovea) in path.iter().enumerate().filter(|&(index, fovea)| !path[..index].contains(fovea)) {
        picture.write_text(&(index + 1).to_string(), fovea.centre().map(|at| at as f32), PATH_COLOUR);
    }
}
