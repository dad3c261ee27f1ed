//! All that the policy is told. Lengths are in boxes, and each number is of about unit size.

use std::array::from_fn;

use foveate_env::data::video::{CameraMotion, Glance};
use foveate_env::geometry::{Point, RotatedBox};
use serde::{Deserialize, Serialize};

use super::appearance::{Appearance, Likeness, MEASURES};
use super::look::Look;
use super::look_alikes::LookAlikes;
use super::motion::Motion;
use super::peek::Peek;
use super::region::edges;
use super::scenery::{SCENERY_CUES, Scenery};
use super::sighting::{MAX_SIGHTINGS, Search, Sighting};

/// The box where the object is expected, and then the sightings.
pub(super) const MAX_OPTIONS: usize = 1 + MAX_SIGHTINGS;
pub(super) const CUES: usize = 6 + 9 + 6 + 2 + 7 * MEASURES + SCENERY_CUES + 9 + MEASURES + 2;
pub(super) const CONTEXT: usize = 15 + Look::ALL.len();
/// Towards the expected place, and towards the size and the aspect of the last, the trusted and the first box.
pub(super) const PULLS: usize = 7;

/// The boxes among which a policy chooses. The first is where the object is expected, whatever is seen there.
pub(crate) struct Options {
    pub(crate) boxes: Vec<RotatedBox>,
    /// For each, how far its edges move under each pull.
    pub(crate) pulls: Vec<[[f32; 4]; PULLS]>,
    /// `[MAX_OPTIONS, CUES]`, with zeros after the last option.
    pub(crate) cues: Vec<f32>,
    pub(crate) context: [f32; CONTEXT],
    pub(crate) offered: [f32; MAX_OPTIONS],
}

/// All that a track knows beside its filters.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Knowledge {
    pub(super) motion: Motion,
    pub(super) likeness: Likeness,
    pub(super) look_alikes: LookAlikes,
    pub(super) scenery: Scenery,
    pub(super) camera: CameraMotion,
    /// The largest change of the whole picture since a frame was last trusted.
    pub(super) upheaval: f32,
    /// The mean log odds of the trusted boxes.
    pub(super) usual_log_odds: f32,
    pub(super) look: Look,
    pub(super) age: usize,
    /// The frames since the network last drew the object's box.
    pub(super) patch_age: usize,
}

impl Knowledge {
    pub(super) fn options(&self, search: &Search, peek: &Peek, glance: &Glance) -> Options {
        let expected = self.motion.expected();
        let appearance = search.view.appearance(search.region.edges_in_region(expected));
        let unseen = Sighting { bbox: expected, log_odds: 0.0, appearance };
        let options = Vec::from_iter([&unseen].into_iter().chain(&search.sightings));
        let distances =
            Vec::from_iter(options.iter().map(|option| self.likeness.distances(&option.appearance)));
        let mut cues = Vec::with_capacity(MAX_OPTIONS * CUES);
        for (index, option) in options.iter().enumerate() {
            let (bbox, is_seen) = (option.bbox, index > 0);
            let rivals = || (1..options.len()).filter(|&other| other != index);
            let best_rival = rivals().map(|other| options[other].log_odds).fold(-6.0, f32::max);
            let odds = |against: f32| {
                if is_seen { ((option.log_odds - against) / 5.0).clamp(-3.0, 3.0) } else { 0.0 }
            };
            let overlap = rivals().map(|other| options[other].bbox.iou(bbox)).fold(0.0, f64::max) as f32;
            cues.extend([
                f32::from(is_seen),
                f32::from(!is_seen),
                odds(0.0),
                odds(self.usual_log_odds),
                odds(best_rival),
            ]);
            cues.push(2.0 * overlap);
            cues.extend(self.steps_to(bbox));
            cues.extend(
                self.references()
                    .into_iter()
                    .flat_map(|other| resizing(bbox, other).map(|log| (3.0 * log).asinh())),
            );
            let in_region = search.region.margin(bbox.centre) / bbox.mean_side();
            cues.extend([self.to_border(bbox), in_region.clamp(-1.0, 1.5)]);

            let own = distances[index].as_flattened();
            cues.extend(own.iter().map(|distance| distance + 1.0));
            cues.extend(
                own.iter().zip(self.likeness.usual.as_flattened()).map(|(own, usual)| 2.0 * (own - usual)),
            );
            let nearest_rival =
                |measure: usize| rivals().map(|other| distances[other][1][measure]).fold(0.0, f32::min);
            cues.extend((0..MEASURES).map(|measure| distances[index][1][measure] - nearest_rival(measure)));
            cues.extend(self.scenery.cues(glance, bbox));
            cues.extend(self.look_alike_at(bbox, &option.appearance));
            let nearness = -(12.0 * peek.bbox.distance(bbox) / bbox.mean_side()).ln_1p().min(3.0) + 1.0;
            cues.extend([nearness, peek.bbox.iou(bbox) as f32 * peek.log_odds / 3.0]);
        }
        assert_eq!(cues.len(), options.len() * CUES);
        cues.resize(MAX_OPTIONS * CUES, 0.0);
        Options {
            boxes: options.iter().map(|option| option.bbox).collect(),
            pulls: options.iter().map(|option| self.pulls(option.bbox)).collect(),
            cues,
            context: self.context(peek),
            offered: from_fn(|index| f32::from(index < options.len())),
        }
    }

    /// How far `bbox` is from where each account of the object's motion puts it.
    fn steps_to(&self, bbox: RotatedBox) -> [f32; 9] {
        let Motion { seen, carried, trusted, velocity, surprise, .. } = self.motion;
        let step = |from: RotatedBox| from.distance(bbox) / seen.mean_side();
        let without_pan = seen.moved(self.camera.shift.map(|pixels| -pixels));
        let ahead =
            (0..2).map(|axis| (bbox.centre[axis] - carried.centre[axis]) * velocity[axis]).sum::<f32>()
                / (length(velocity) + 0.01 * seen.mean_side());
        let [a, b, c, d] = [carried, trusted, seen, without_pan].map(|from| (6.0 * step(from)).ln_1p() - 1.0);
        let [e, f] = [carried, trusted].map(|from| 2.0 * from.iou(bbox) as f32 - 1.0);
        // Things on the ground move sideways more than up or down.
        let rise = (bbox.centre[1] - trusted.centre[1]).abs() / trusted.size[1];
        let surprising = ((step(carried) + 0.02) / (surprise + 0.02)).ln() / 2.0;
        [a, b, c, d, e, f, (6.0 * rise).ln_1p(), surprising, (3.0 * ahead / seen.mean_side()).asinh()]
    }

    fn references(&self) -> [RotatedBox; 3] {
        [self.motion.seen, self.motion.trusted, self.motion.first]
    }

    /// The gap between `bbox` and the frame's nearest border.
    fn to_border(&self, bbox: RotatedBox) -> f32 {
        let frame = self.motion.frame;
        let gap = |axis: usize| {
            frame[axis] / 2.0 - (bbox.centre[axis] - frame[axis] / 2.0).abs() - bbox.size[axis] / 2.0
        };
        (3.0 * gap(0).min(gap(1)) / bbox.mean_side()).asinh().clamp(-2.5, 2.5) / 1.5
    }

    /// What is known of the look-alike that is nearest to `bbox`.
    fn look_alike_at(&self, bbox: RotatedBox, appearance: &Appearance) -> Vec<f32> {
        let step = |from: RotatedBox| from.distance(bbox) / bbox.mean_side();
        let Some(other) = self.look_alikes.nearest(bbox).filter(|other| step(other.expected) < 2.0) else {
            return vec![0.0; 9 + MEASURES];
        };
        // Its history matters only as far as it is this one.
        let nearness = 1.0 / (1.0 + (2.0 * step(other.expected)).powi(2));
        let history =
            [other.beside, other.sightings, other.unseen - 1].map(|frames| nearness * count(frames));
        let lead = ((step(self.motion.carried) + 0.1) / (step(other.expected) + 0.1)).ln() / 2.0;
        let is_older = f32::from(other.age > self.motion.unseen);
        let overlap = 2.0 * other.expected.iou(bbox) as f32;
        let [theirs, ours] =
            [&other.seen.appearance, &self.likeness.trusted].map(|look| look.distances(appearance));
        let place =
            [1.0, 2.0 * nearness, overlap, lead, nearness * is_older, (other.seen.log_odds / 5.0).min(3.0)];
        place
            .into_iter()
            .chain(history)
            .chain((0..MEASURES).map(|measure| ours[measure] - theirs[measure]))
            .collect()
    }

    fn context(&self, peek: &Peek) -> [f32; CONTEXT] {
        let Motion { seen, trusted, velocity, surprise, unseen, untrusted, .. } = self.motion;
        let speed = |velocity: Point| (20.0 * length(velocity) / seen.mean_side()).ln_1p().min(4.0) / 1.5;
        let numbers = [
            count(unseen - 1),
            count(untrusted - 1),
            f32::from(unseen > 1),
            count(self.age.min(30)),
            speed(velocity),
            speed(self.camera.shift),
            (10.0 * surprise + 0.1).ln(),
            2.0 * self.camera.residual.min(1.5),
            2.0 * self.upheaval.min(1.5),
            self.to_border(seen),
            self.to_border(trusted),
            self.usual_log_odds / 5.0 - 1.0,
            trusted.log_aspect().abs(),
            peek.log_odds / 3.0 - 1.0,
            count(self.patch_age - 1),
        ];
        from_fn(|index| {
            numbers
                .get(index)
                .copied()
                .unwrap_or_else(|| f32::from(Look::ALL[index - numbers.len()] == self.look))
        })
    }

    fn pulls(&self, bbox: RotatedBox) -> [[f32; 4]; PULLS] {
        let scaled = |logs: [f32; 2]| RotatedBox {
            size: [0, 1].map(|axis| bbox.size[axis] * (-logs[axis]).exp()),
            ..bbox
        };
        let resized = self.references().map(|other| {
            let [zoom, aspect] = resizing(bbox, other).map(|log| log.clamp(-0.7, 0.7));
            [scaled([zoom; 2]), scaled([aspect / 2.0, -aspect / 2.0])]
        });
        // A leap is not to be shortened into empty ground.
        let near = (bbox.mean_side() / bbox.distance(self.motion.carried) / 2.0).min(1.0);
        let nearer =
            bbox.moved([0, 1].map(|axis| near * (self.motion.carried.centre[axis] - bbox.centre[axis])));
        let goal = |pull: usize| if pull == 0 { nearer } else { resized.as_flattened()[pull - 1] };
        from_fn(|pull| from_fn(|edge| edges(goal(pull))[edge] - edges(bbox)[edge]))
    }
}

/// The logarithms of how much larger `bbox` is than `other`, and of how much wider for its height.
fn resizing(bbox: RotatedBox, other: RotatedBox) -> [f32; 2] {
    [(bbox.mean_side() / other.mean_side()).ln(), bbox.log_aspect() - other.log_aspect()]
}

/// A number of frames. It stops growing within the length of a training episode.
fn count(frames: usize) -> f32 {
    (frames.min(60) as f32).ln_1p() / 2.0
}

fn length([x, y]: Point) -> f32 {
    x.hypot(y)
}
