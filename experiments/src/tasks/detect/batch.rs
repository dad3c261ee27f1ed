//! What an update learns from: a part of each image's glance, and glimpses of its objects and of that part's false alarms.

use burn::prelude::*;
use foveate_env::data::video::Frame;
use foveate_env::geometry::{BBox, mean_side};
use foveate_models::networks::{Cell, DetectorNet, EncodedViews, Target, assign};
use foveate_models::ops::backend::host_of;
use foveate_models::ops::{Change, Tensors, upload_rows};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_distr::{Gumbel, StandardNormal};
use rayon::prelude::*;

use super::config::DetectConfig;
use super::images::Scene;
use crate::detector::DetectorAgent;
use crate::tasks::images::draw_gains;
use crate::view::{View, random_point};

/// The glance's size is the same in every search, and a glimpse's rests on a guess.
const CROP_NOISE: Noise = Noise { shift: 0.45, jitter: 0.6 };
const GLIMPSE_NOISE: Noise = Noise { shift: 0.25, jitter: 1.0 };
/// The σ of the noise on the zoom that the network is told, in octaves.
const ZOOM_NOISE: f32 = 0.1;

/// How far a view strays from the one that suits its object.
struct Noise {
    /// The most that its middle lies off, as a share of its side.
    shift: f64,
    /// The σ of its size, as a share of `train.jitter`.
    jitter: f64,
}

/// The glances' parts and the glimpses, each with its cells' targets.
#[derive(Clone)]
pub(super) struct TrainingBatch([(EncodedViews, Tensor<2>); 2]);

/// One view of a training image.
pub(super) struct Example {
    view: View,
    /// Its pixels, and the zoom that the network is told.
    input: (Frame, f32),
    targets: Vec<[f32; 6]>,
}

impl TrainingBatch {
    pub(super) fn collect(
        config: &DetectConfig,
        agent: &DetectorAgent,
        network: &DetectorNet,
        mut scenes: Vec<Scene>,
    ) -> Self {
        let crops: Vec<_> =
            scenes.par_iter_mut().map(|scene| scene.crop(config, agent.params.glance)).collect();
        let glances = encode(agent, &crops);
        let cells = network.valid().forward(glances.0.clone()).cells(0.0);
        let of_scene =
            |((scene, crop), cells): ((&mut Scene, &Example), Vec<Cell>)| scene.glimpses(config, crop, cells);
        let glimpses: Vec<_> = scenes.par_iter_mut().zip(&crops).zip(cells).flat_map_iter(of_scene).collect();
        Self([glances, encode(agent, &glimpses)])
    }

    /// The mean loss of a view.
    pub(super) fn loss(self, network: &DetectorNet) -> Tensor<1> {
        let counts = self.0.each_ref().map(|(views, _)| views.images.dims()[0] as f32);
        let [glances, glimpses] = self.0.map(|(views, targets)| network.forward(views).loss(targets));
        (glances * counts[0] + glimpses * counts[1]) / (counts[0] + counts[1])
    }
}

impl Tensors for TrainingBatch {
    fn replace_each(&mut self, change: &mut Change) {
        self.0.replace_each(change);
    }
}

pub(super) fn encode(agent: &DetectorAgent, examples: &[Example]) -> (EncodedViews, Tensor<2>) {
    let inputs = Vec::from_iter(examples.iter().map(|example| &example.input));
    let rows = Vec::from_iter(examples.iter().flat_map(|example| example.targets.iter().copied()));
    (agent.encode(&inputs), upload_rows(rows.concat(), rows.len(), &host_of(&agent.device)))
}

impl Scene {
    /// A square of the glance, which holds the object for which the image was drawn.
    pub(super) fn crop(&mut self, config: &DetectConfig, glance: usize) -> Example {
        let side = config.crop as f64 / glance as f64 * mean_side(self.frame.size());
        let anywhere = random_point(&self.frame, &mut self.rng);
        self.example(config, self.subject.map_or(anywhere, BBox::centre), side, CROP_NOISE, config.crop)
    }

    /// False alarms are drawn by their objectness, so the network learns from the looks that it would really take.
    fn glimpses(&mut self, config: &DetectConfig, crop: &Example, cells: Vec<Cell>) -> Vec<Example> {
        let gumbel = Gumbel::new(0.0, 1.0).expect("the scale is positive");
        let is_background = |cell: &&Cell| crop.targets[cell.index][4..] == [0.0, 1.0];
        let sampled = |cell: &Cell| {
            Some((cell.objectness.ln() + self.rng.sample(gumbel), crop.view.box_of(cell.edges)?))
        };
        let mut alarms = Vec::from_iter(cells.iter().filter(is_background).filter_map(sampled));
        alarms.sort_by(|a, b| a.0.total_cmp(&b.0));

        let objects =
            Vec::from_iter(self.objects.iter().filter(|object| !object.is_crowd).map(|object| object.bbox));
        let glimpse = |number: usize| {
            let object = self.subject.filter(|_| number == 0).or(objects.choose(&mut self.rng).copied());
            let alarm = || alarms.pop().map_or(crop.view.region, |(_, bbox)| bbox);
            let bbox = object.filter(|_| number.is_multiple_of(2)).unwrap_or_else(alarm);
            self.example(
                config,
                bbox.centre(),
                config.detector.glimpse_side(bbox),
                GLIMPSE_NOISE,
                config.detector.patch,
            )
        };
        (0..config.glimpses).map(glimpse).collect()
    }

    /// A square near `centre` with about this `side`, mirrored and exposed at random.
    fn example(
        &mut self,
        config: &DetectConfig,
        centre: [f64; 2],
        side: f64,
        Noise { shift, jitter }: Noise,
        pixels: usize,
    ) -> Example {
        let rng = &mut self.rng;
        let side = side * (jitter * config.jitter * rng.sample::<f64, _>(StandardNormal)).exp2();
        let centre = centre.map(|at| at + side * rng.random_range(-shift..shift));
        let view = View::square(&self.frame, centre, side, pixels).mirrored(config.mirror.draw(rng));

        let zoom_noise: f32 = rng.sample(StandardNormal);
        let gains = draw_gains(config.exposure, rng);
        let near = self.objects.iter().filter(|object| object.bbox.share_in(view.region) > 0.0);
        let targets = near.map(|object| Target {
            edges: view.edges_of(object.bbox),
            class: (!object.is_crowd).then_some(object.class),
        });
        Example {
            view,
            input: (view.cut(&self.frame).exposed(gains), view.zoom() + ZOOM_NOISE * zoom_noise),
            targets: assign(&Vec::from_iter(targets), pixels),
        }
    }
}
