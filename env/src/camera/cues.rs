//! All that a camera's agent observes: what the tracker makes of the view, and its own last command.

use super::head::Speeds;
use crate::geometry::{Point, RotatedBox};

/// The share of the view that an object's longer side should fill.
pub(super) const FILL: f32 = 0.4;
/// A longer step is the leap of a guess, and tells no speed. In views.
const MAX_STEP: f32 = 0.15;
/// The share of a sum that is left after a frame.
const FADING: f32 = 0.99;
/// The top speed that a motor is taken to have until it has moved, in views a frame.
const USUAL_SPEED: f32 = 0.07;

/// A tracker's result, where the view is the unit square.
#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    /// That of a lost object is a guess.
    pub bbox: RotatedBox,
    /// Whether the object seems to be hidden or gone.
    pub lost: bool,
    /// How far the scene has moved through the view since the last frame, as far as the tracker knows.
    pub shift: Point,
}

/// An observation of the camera game. Lengths are in views.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cues {
    /// From the view's centre to the box's.
    pub(super) offset: Point,
    /// The logarithm of how much too large the box is.
    pub(super) excess: f32,
    pub(super) lost: bool,
    pub(super) shift: Point,
    /// How far the box has moved through the scene, and the logarithm of its growth.
    step: [f32; 3],
    command: Speeds,
    /// Fading sums of the sizes of the shifts and of the commands. Their ratio hints at a motor's top speed.
    travel: Point,
    effort: Point,
    /// A fading sum of the shifts, which tells the way back.
    wander: Point,
}

impl Cues {
    pub(super) const COUNT: usize = 16;

    /// Those of an episode's first frame.
    pub fn first(Sighting { bbox, lost, .. }: Sighting) -> Self {
        Self {
            offset: bbox.centre.map(|at| (at - 0.5).clamp(-0.5, 0.5)),
            excess: (bbox.size[0].max(bbox.size[1]).clamp(0.02, 1.0) / FILL).ln(),
            lost,
            ..Self::default()
        }
    }

    /// Those of the frame after these, in between which `command` was sent.
    pub fn next(&self, command: Speeds, sighting: Sighting) -> Self {
        let (now, shift) = (Self::first(sighting), sighting.shift);
        let [across, down] = [0, 1].map(|axis| now.offset[axis] - self.offset[axis] - shift[axis]);
        let is_step = !now.lost && !self.lost;
        let step = [across, down, now.excess - self.excess]
            .map(|step| if is_step { step.clamp(-MAX_STEP, MAX_STEP) } else { 0.0 });
        let faded = |sums: Point, new: Point| [0, 1].map(|axis| FADING * sums[axis] + new[axis]);
        let travel = faded(self.travel, shift.map(f32::abs));
        let effort = faded(self.effort, [command[0].abs(), command[1].abs()]);
        Self { shift, step, command, travel, effort, wander: faded(self.wander, shift), ..now }
    }

    /// As an observation's bytes.
    pub fn encode(&self) -> Vec<u8> {
        let Self { offset, excess, lost, shift, step, command, travel, effort, wander } = *self;
        let response = [0, 1].map(|axis| ((travel[axis] / USUAL_SPEED + 1.0) / (effort[axis] + 1.0)).ln());
        let values =
            [&offset[..], &[excess, lost.into()], &shift, &step, &command, &response, &wander].concat();
        values.into_iter().flat_map(f32::to_le_bytes).collect()
    }

    /// Those of an observation's bytes that a script reads.
    pub fn decode(observation: &[u8]) -> Self {
        let value = |index: usize| f32::from_le_bytes(observation.as_chunks().0[index]);
        Self {
            offset: [0, 1].map(value),
            excess: value(2),
            lost: value(3) > 0.0,
            shift: [4, 5].map(value),
            ..Self::default()
        }
    }
}
