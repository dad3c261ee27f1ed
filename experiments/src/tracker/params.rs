//! The numbers by which the tracker decides. Each is a key, so that `--set` and sweeps can reach it.

use anyhow::Result;

use crate::keys::Keys;

/// Each field is described where its key is declared.
#[derive(Clone)]
pub(crate) struct TrackerParams {
    pub(super) confidence: f32,
    pub(super) sure: f32,
    pub(super) plausible: f32,
    pub(super) memory: Vec<f32>,
    pub(super) first_weight: f32,
    pub(super) reach: f32,
    pub(super) prior_exponent: f32,
    pub(super) prior_in_score: f32,
    pub(super) zoom_rate: f32,
    pub(super) aspect_rate: f32,
    pub(super) max_growth: f32,
    pub(super) peaks: usize,
    pub(super) same_object_iou: f64,
    pub(super) widening: f32,
    pub(super) spread_frames: f32,
    pub(super) margin: f32,
    pub(super) margin_per_box: f32,
    pub(super) max_margin: f32,
    pub(super) distractors: DistractorParams,
}

#[derive(Clone)]
pub(super) struct DistractorParams {
    pub(super) margin: f32,
    pub(super) max_handicap: f32,
    pub(super) decay: f32,
    pub(super) gate: f32,
    pub(super) max_iou: f64,
    pub(super) patience: usize,
}

impl TrackerParams {
    pub(crate) fn read(keys: &mut Keys) -> Result<Self> {
        let confidence = keys
            .inference("model.confidence", 1.0, 0.0..=1.0)
            .free_on_resume()
            .means("An object is lost below this score.")? as f32;
        let memory = keys
            .inference("model.memory", vec![0.0], (1..=8, 0.0..=1.0))
            .means("For each remembered frame, how often in a frame it is replaced.")?;
        let peaks = keys
            .inference("tracker.peaks", 4, 1..=64)
            .means("The most places in a search region that are weighed.")?;
        let patience = keys
            .inference("tracker.distractor_patience", 10, 0..=10_000)
            .means("A look-alike is forgotten after so many frames without a sighting.")?;
        let same_object_iou = keys
            .inference("tracker.same_object_iou", 0.6, 0.0..=1.0)
            .means("Two tracks whose boxes overlap by more are on one object.")?;
        let max_iou = keys
            .inference("tracker.distractor_iou", 0.3, 0.0..=1.0)
            .means("A place that overlaps the object by more is a part of it, and no look-alike.")?;
        Ok(Self {
            confidence,
            sure: keys
                .inference("tracker.sure", 0.5, 0.0..=1.0)
                .means("Above this score a frame may be remembered, and all else in it is a look-alike.")?
                as f32,
            plausible: keys.inference("tracker.plausible", 0.02, 0.0..=1.0).means(
                "Above this score, a candidate is a better guess at a lost object than its last box.",
            )? as f32,
            memory: memory.into_iter().map(|rate| rate as f32).collect(),
            first_weight: keys.inference("tracker.first_weight", 2.0, 0.01..=100.0).means(
                "The weight of the oldest remembered frame in the filters' fit. Each other frame has 1.",
            )? as f32,
            reach: keys
                .inference("model.reach", 1.0, 0.1..=100.0)
                .means("The scale of the prior on an object's step, in boxes.")? as f32,
            prior_exponent: keys
                .inference("tracker.prior_exponent", 3.0, 0.0..=100.0)
                .means("The prior on a step is `(1 + step² / reach²)` to the power of minus this.")?
                as f32,
            prior_in_score: keys.inference("tracker.prior_in_score", 0.3, 0.0..=1.0).means(
                "The share of the log prior that counts in a score. It is below 1 since a camera may jerk.",
            )? as f32,
            zoom_rate: keys
                .inference("model.zoom_rate", 1.0, 0.0..=1.0)
                .means("The share of a measured change in size that the box takes on.")?
                as f32,
            aspect_rate: keys
                .inference("model.aspect_rate", 1.0, 0.0..=1.0)
                .means("The share of a measured change in aspect that the box takes on.")?
                as f32,
            max_growth: keys
                .inference("tracker.max_growth", 0.5, 0.0..=10.0)
                .means("The most that the logarithm of a box's side changes in a frame.")?
                as f32,
            peaks,
            same_object_iou,
            widening: keys
                .inference("tracker.widening", 1.6, 1.0..=4.0)
                .means("While an object is lost, its search region is this many times as wide.")?
                as f32,
            spread_frames: keys
                .inference("tracker.spread_frames", 10.0, 0.1..=1e4)
                .means("The search for a lost object spreads by half a region in so many frames.")?
                as f32,
            margin: keys.inference("tracker.margin", 1.0, 0.0..=100.0).means(
                "The extra log odds that a lost object's candidate needs, where the object was last seen.",
            )? as f32,
            margin_per_box: keys
                .inference("tracker.margin_per_box", 0.8, 0.0..=100.0)
                .means("The further log odds that a candidate needs, per box width of distance.")?
                as f32,
            max_margin: keys
                .inference("tracker.max_margin", 3.0, 0.0..=100.0)
                .means("The most extra log odds that a lost object's candidate needs anywhere.")?
                as f32,
            distractors: DistractorParams {
                margin: keys
                    .inference("tracker.distractor_margin", 4.0, 0.0..=100.0)
                    .means("A look-alike passes for the object only if its log odds rise by this much.")?
                    as f32,
                max_handicap: keys
                    .inference("tracker.distractor_handicap", 9.0, 0.0..=100.0)
                    .means("The most log odds that a look-alike loses.")?
                    as f32,
                decay: keys
                    .inference("tracker.distractor_decay", 0.99, 0.0..=1.0)
                    .means("The share of a look-alike's handicap that is left after a frame.")?
                    as f32,
                gate: keys
                    .inference("tracker.distractor_gate", 1.0, 0.0..=100.0)
                    .means("The longest step of a look-alike, in boxes.")? as f32,
                max_iou,
                patience,
            },
        })
    }
}
