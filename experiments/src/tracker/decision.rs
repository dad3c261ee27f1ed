//! The policy's verdict on a frame's options, and the actions that follow from it.

use std::array::from_fn;

use foveate_env::geometry::RotatedBox;
use foveate_models::networks::{PolicyHeads, PolicyInputs, TrackingPolicy};
use foveate_models::ops::{RnnState, RowTracer, Value, upload_rows, values};

use super::cues::{MAX_OPTIONS, Options, PULLS};
use super::look::Look;
use super::region::{box_of, edges};
use super::status::{Observation, TrackStatus};

/// A box with a lower score is doubtful.
const HELD: f32 = 0.9;
/// The higher it is, the more rarely training tries a look that seems worse.
const LOOK_SHARPNESS: f32 = 3.0;

#[derive(Clone, Copy)]
pub(crate) struct Action {
    /// The option to follow. The first is to follow nothing that is seen.
    pub(crate) option: usize,
    /// Whether to remember the frame.
    pub(crate) trusts: bool,
    pub(crate) next_look: Look,
}

/// What a policy makes of one step's options.
pub(crate) struct Verdict {
    /// For each option that is on offer, the logit of following it.
    pub(crate) follow: Vec<f32>,
    /// For each, the logit of trusting it, and those of the looks after it.
    pub(crate) trust: Vec<f32>,
    pub(crate) looks: Vec<[f32; Look::ALL.len()]>,
    /// Each option's box, as the policy corrects it.
    pub(super) boxes: Vec<RotatedBox>,
    /// The probability that each is on the object.
    pub(super) on_object: Vec<f32>,
    /// The probabilities that the object is in view, is hidden, and has left.
    whereabouts: [f32; 3],
}

/// The logit of taking a look, from that of its finding the object and the `price` of its pixels.
///
/// It falls with the odds of a miss plus the price, so a sure tracker saves pixels, and a lost one does not.
pub(crate) fn look_logit<'a>(finds: Value<'a>, price: Value<'a>) -> Value<'a> {
    ((-finds.clamp(-20.0, 20.0)).exp() + price).ln() * -LOOK_SHARPNESS
}

impl Verdict {
    /// It moves the policy's `state` on.
    pub(super) fn new(
        policy: &TrackingPolicy,
        options: &Options,
        pixel_price: f32,
        state: &mut RnnState,
    ) -> Self {
        let device = state.hidden.device();
        let upload = |numbers: &[f32], rows| upload_rows(numbers.to_vec(), rows, &device);
        let inputs = PolicyInputs {
            cues: upload(&options.cues, MAX_OPTIONS),
            context: upload(&options.context, 1),
            offered: upload(&options.offered, 1),
        };
        let (mut heads, next_state) = policy.step(inputs, state.clone());
        *state = next_state;
        let tracer = RowTracer::default();
        let prices = upload(&Look::prices(pixel_price), 1);
        heads.finds = tracer.output(look_logit(tracer.vector(heads.finds), tracer.vector(prices)));

        let PolicyHeads { mut follow, on_object, trust, pulls, finds, whereabouts } = heads.map(values);
        follow.truncate(options.boxes.len());
        let corrected = |(index, shares): (usize, &[f32])| {
            let moves = |edge: usize| {
                options.pulls[index].iter().zip(shares).map(move |(pull, share)| share * pull[edge])
            };
            box_of(from_fn(|edge| edges(options.boxes[index])[edge] + moves(edge).sum::<f32>()))
        };
        let mut boxes = Vec::from_iter(pulls.chunks(PULLS).take(follow.len()).enumerate().map(corrected));
        boxes[0] = options.boxes[0];
        Self {
            on_object: on_object[..follow.len()].iter().map(|logit| 1.0 / (1.0 + (-logit).exp())).collect(),
            follow,
            trust,
            looks: finds.as_chunks().0.to_vec(),
            boxes,
            whereabouts: from_fn(|own| {
                whereabouts.iter().map(|other| (other - whereabouts[own]).exp()).sum::<f32>().recip()
            }),
        }
    }

    /// Takes an option off the table, since another object is there.
    pub(super) fn veto(&mut self, option: usize) {
        (self.follow[option], self.on_object[option]) = (f32::NEG_INFINITY, 0.0);
    }

    pub(crate) fn best_action(&self) -> Action {
        let option = argmax(&self.follow);
        Action { option, trusts: self.trust[option] > 0.0, next_look: Look::ALL[argmax(&self.looks[option])] }
    }

    /// The likeliest sighting other than `option`.
    pub(super) fn runner_up(&self, option: usize) -> Option<RotatedBox> {
        let others = (1..self.boxes.len()).filter(|&other| other != option);
        others.max_by(|&a, &b| self.on_object[a].total_cmp(&self.on_object[b])).map(|other| self.boxes[other])
    }

    /// What to report after following `option`. If that is no sighting, the best guess is reported.
    pub(super) fn observation(&self, option: usize, confidence: f32) -> Observation {
        let [in_view, hidden, left] = self.whereabouts;
        let shown = if option > 0 { option } else { argmax(&self.on_object) };
        let score = self.on_object[shown] * if option > 0 { 1.0 } else { in_view };
        let status = match score {
            _ if score < confidence && left > hidden + in_view => TrackStatus::Left,
            _ if score < confidence => TrackStatus::Hidden,
            HELD.. => TrackStatus::Held,
            _ => TrackStatus::Doubtful,
        };
        Observation { bbox: self.boxes[shown], score, status }
    }
}

fn argmax(numbers: &[f32]) -> usize {
    (0..numbers.len()).fold(0, |best, index| if numbers[index] > numbers[best] { index } else { best })
}
