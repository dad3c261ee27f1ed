//! The agent's part in the task: fitting, training, planning and playing.

use anyhow::{Context, Result};
use burn::prelude::*;
use foveate_env::data::video::Frame;
use foveate_env::data::{DataRecord, Split};
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::networks::{EvidenceNet, EvidenceNetConfig};
use foveate_models::ops::{Kernels, cat};
use rand::RngExt;
use rayon::prelude::*;

use super::batch::{TrainingBatch, draw_glance};
use super::eye::Eye;
use super::planning::{self, Trial};
use super::scales::Scales;
use super::scan::Scans;
use super::sight::{Glance, Sight};
use crate::tasks::agent::Gaze;
use crate::tasks::photos::agent::{Looking, PhotoAgent};
use crate::tasks::photos::config::PhotoConfig;
use crate::tasks::photos::encoder::PhotoEncoder;
use crate::tasks::photos::episode::Episode;
use crate::tasks::photos::images::{Example, Images};
use crate::tasks::photos::plan::Plan;
use crate::view::{View, random_point};

/// The glimpses of each image at each scale whose cells tell what is usual.
const FITTING_GLIMPSES: usize = 2;
/// An episode has a heat map for so many of its likeliest classes, since a miss rate may overrule the first.
const HEAT_MAPS: usize = 2;

pub(in crate::tasks::photos) struct EvidenceAgent {
    eye: Eye,
    classes: usize,
    scans: Scans,
}

impl PhotoAgent for EvidenceAgent {
    type Network = EvidenceNet;
    type Batch = TrainingBatch;

    fn encoder(&self) -> &PhotoEncoder {
        &self.eye.encoder
    }

    fn network(&self, rng: &mut KeyedRng, device: &Device) -> EvidenceNet {
        let Eye { encoder: PhotoEncoder { config, pretrained, .. }, scales } = &self.eye;
        let network = EvidenceNetConfig {
            classes: self.classes,
            glances: scales.glances.len(),
            scales: scales.sides.len(),
            hidden: config.hidden.clone(),
            convolutions: config.convolutions.clone(),
            gaze_units: config.gaze_units,
        };
        network.init(&*pretrained.encoder, rng, device)
    }

    fn initialise(&self, network: &mut EvidenceNet, images: &Images) -> Result<()> {
        let (eye, unfitted) = (&self.eye, network.valid());
        let mut descriptors = vec![Vec::new(); eye.scales.glances.len()];
        let (mut cells, mut sample) = (Vec::new(), None);
        for examples in images.first_examples(EvidenceNet::EXEMPLARS) {
            let mut examples = examples?;
            for (glance, descriptors) in descriptors.iter_mut().enumerate() {
                let pixels: Vec<_> =
                    examples.par_iter_mut().map(|example| draw_glance(eye, example, glance).1).collect();
                let glances = eye.glances(&unfitted, glance, &pixels);
                descriptors.push(glances.descriptors());
                sample.get_or_insert(glances);
            }
            let anywhere: Vec<_> =
                examples.par_iter_mut().flat_map_iter(|example| self.anywhere(example)).collect();
            cells.push(eye.cells(eye.encoder.upload(&anywhere), &[]).flatten(0, 1));
        }
        network.fit(cat(cells, 0), sample.expect("there is an example"));
        for (glance, descriptors) in descriptors.into_iter().enumerate() {
            network.fit_to_descriptors(glance, cat(descriptors, 0));
        }
        Ok(())
    }

    /// The sizes of glance take turns.
    fn collect(
        &self,
        network: &EvidenceNet,
        examples: Vec<Example>,
        update: u64,
        rng: &mut KeyedRng,
    ) -> TrainingBatch {
        let glance = update as usize % self.eye.scales.glances.len();
        TrainingBatch::collect(&self.eye, &self.scans, network, examples, glance, rng)
    }

    fn loss(network: &EvidenceNet, batch: TrainingBatch, config: &PhotoConfig) -> Tensor<1> {
        batch.loss(network, config)
    }

    fn choose_plan(&self, network: &EvidenceNet, images: &Images) -> Result<Option<Plan>> {
        let (eye, config) = (&self.eye, &self.eye.encoder.config);
        let min_worth = config.confidence.map_or(planning::MIN_WORTH, |confidence| 1.0 - confidence);
        let trial = |frame: &Frame, mut chance: Option<KeyedRng>| {
            let of_glance = |index| {
                let glance = Glance::take(eye, network, frame, index);
                let sight = glance.search(config.glimpses, min_worth, chance.as_mut());
                (glance.vote, Sight { evidence: Vec::new(), ..sight })
            };
            let (votes, sights) = (0..eye.scales.glances.len()).map(of_glance).unzip();
            Trial { votes, sights }
        };
        let rng = &mut keyed_rng(images.seed, Purpose::Validation, 0);
        let trials = images.map_held_out(Split::Validation, |frames| self.each(frames, false, rng, trial))?;
        let cost = |glances: &[usize], glimpses| eye.multiply_adds(network, glances, glimpses);
        Ok(Some(planning::choose(&trials, &images.held_out_labels(Split::Validation), config, cost)))
    }

    fn describe(&self, plan: Option<&Plan>) -> Option<String> {
        let Plan { glances, glimpses, confidence, vote_weight, cell_weight } = self.in_force(plan);
        let sizes = glances.iter().map(|&glance| self.eye.scales.glances[glance]);
        let sizes =
            Vec::from_iter(sizes.map(|[width, height]| format!("{width}×{height}"))).join(" and then ");
        Some(format!(
            "It glances at {sizes} pixels, takes up to {glimpses} glimpses, and stops at a confidence of {confidence}. \
             The whole view's vote weighs {vote_weight}, and the cells' evidence {cell_weight}."
        ))
    }

    fn play(
        &self,
        network: &EvidenceNet,
        frames: &[Frame],
        Looking { plan, is_random, rng }: Looking,
    ) -> Vec<Episode> {
        let plan = self.in_force(plan);
        self.each(frames, is_random, rng, |frame, chance| self.follow(network, &plan, frame, chance))
    }

    fn most_multiply_adds(&self, network: &EvidenceNet, plan: Option<&Plan>) -> usize {
        let plan = self.in_force(plan);
        self.eye.multiply_adds(network, &plan.glances, (plan.glimpses > 0).then_some(plan.glimpses))
    }
}

impl EvidenceAgent {
    pub(in crate::tasks::photos) fn new(
        encoder: PhotoEncoder,
        classes: usize,
        data: &DataRecord,
    ) -> Result<Self> {
        let scales =
            Scales::new(&encoder.config, data.photo_size.context("the run has no size of its images")?);
        Ok(Self { eye: Eye { encoder, scales }, classes, scans: Scans::default() })
    }

    fn in_force(&self, plan: Option<&Plan>) -> Plan {
        let config = &self.eye.encoder.config;
        plan.cloned()
            .unwrap_or_else(|| Plan::thorough(vec![self.eye.scales.glances.len() / 2], config))
            .within(config)
    }

    /// Calls `work` on the frames in parallel, each with a generator of its own if its gaze is random.
    fn each<T: Send>(
        &self,
        frames: &[Frame],
        is_random: bool,
        rng: &mut KeyedRng,
        work: impl Fn(&Frame, Option<KeyedRng>) -> T + Sync,
    ) -> Vec<T> {
        let is_random = is_random || self.eye.encoder.config.gaze == Gaze::Random;
        let chance = |_| is_random.then(|| keyed_rng(rng.random(), Purpose::Baseline, 0));
        let (chances, kernels) = (Vec::from_iter(frames.iter().map(chance)), Kernels::current());
        frames.par_iter().zip(chances).map(|(frame, chance)| kernels.scope(|| work(frame, chance))).collect()
    }

    fn follow(
        &self,
        network: &EvidenceNet,
        plan: &Plan,
        frame: &Frame,
        mut chance: Option<KeyedRng>,
    ) -> Episode {
        let mut glance = Glance::take(&self.eye, network, frame, plan.glances[0]);
        let (distance, mut votes) = (glance.distance, vec![glance.vote.clone()]);
        while votes.len() < plan.glances.len() && !plan.is_sure(&votes) {
            glance = Glance::take(&self.eye, network, frame, plan.glances[votes.len()]);
            votes.push(glance.vote.clone());
        }
        let most = if plan.is_sure(&votes) { 0 } else { plan.glimpses };
        let sight = glance.search(most, plan.min_worth(), chance.as_mut());

        let steps = Vec::from_iter(sight.logits.iter().map(|logits| plan.probabilities(&votes, logits)));
        let mut likeliest = Vec::from_iter(steps[steps.len() - 1].iter().enumerate());
        likeliest.sort_by(|a, b| b.1.total_cmp(a.1));
        let heat_maps =
            likeliest.iter().take(HEAT_MAPS).map(|&(class, _)| (class, sight.heat_map(class))).collect();
        let glimpses = (most > 0).then_some(sight.worths.len());
        let in_frame = |view: &View| view.region.within(frame.bounds()).unwrap_or(view.region);
        Episode {
            glimpses: sight.views[1..].iter().map(in_frame).collect(),
            multiply_adds: self.eye.multiply_adds(network, &plan.glances[..votes.len()], glimpses),
            heat_maps: Some(heat_maps),
            distance: Some(distance),
            steps,
        }
    }

    /// Glimpses of random places, at each scale.
    fn anywhere(&self, Example { frame, rng, .. }: &mut Example) -> Vec<Frame> {
        let glimpse = |number| {
            self.eye.glimpse(frame, random_point(frame, rng), number / FITTING_GLIMPSES, 1.0).cut(frame)
        };
        (0..FITTING_GLIMPSES * self.eye.scales.sides.len()).map(glimpse).collect()
    }
}
