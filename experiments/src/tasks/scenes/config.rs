//! The keys of tracking in generated scenes, and in a program's own world.

use std::path::PathBuf;

use anyhow::Result;
use foveate_env::clips::{Background, Motion, Object, SceneConfig};
use foveate_env::geometry::{FrameShape, RotatedBox};
use foveate_models::networks::{CorrelationFilterConfig, FilterGeometry, RamConfig, TrackerNetConfig};
use foveate_models::sensor::Retina;
use serde::{Deserialize, Serialize};

use super::motions::Motions;
use crate::error::{require, require_within};
use crate::keys::{Keys, Text};
use crate::tasks::agent::{self, Architecture, FirstGaze};
use crate::tasks::footprint::{ConvStack, DRAM_STEP_LAUNCHES, Footprint, LOSS_LAUNCHES, require_memory};
use crate::train::{CustomPart, TrainerConfig, Unit};
use crate::work::Work;

/// The launches of a step with a correlation filter, forwards and backwards.
const FILTER_STEP_LAUNCHES: usize = 120;

#[derive(Clone)]
pub(crate) struct TrackConfig {
    pub(crate) trainer: TrainerConfig,
    pub(crate) source: ClipSourceConfig,
    /// In a program's own world, only its `steps` count.
    pub(crate) scene: SceneConfig,
    pub(super) first_gaze: FirstGaze,
    pub(crate) model: TrackModel,
    /// The pixels that the retina's inner square spans, when the box has the object's usual size.
    pub(super) inner_square: usize,
    pub(super) method: Method,
    /// The batches that [`Method::Pool`] keeps.
    pub(super) buffer_capacity: usize,
    pub(super) location_std: f32,
    /// The standard deviation of the noise on a box's log size and angle.
    pub(super) jitter: f32,
    pub(super) discount: f32,
    pub(super) pg_coef: f32,
    footprint: Footprint,
}

#[derive(Clone)]
pub(crate) enum ClipSourceConfig {
    /// The world that a program brings.
    World,
    /// The slides' own scene, whose few frames go to the device once.
    Ball(Motion),
    Generated {
        photos: PathBuf,
    },
}

#[derive(Clone)]
pub(crate) enum TrackModel {
    Ram(RamConfig),
    Tracker(TrackerNetConfig),
}

/// How a tracker's gaze learns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Method {
    /// Supervised, by its distance from the target.
    Distance,
    Reinforce,
    /// REINFORCE with experience replay.
    Pool,
}

impl TrackConfig {
    /// The keys of the task `custom`, which the task `track` has too.
    pub(super) fn read_for_world(keys: &mut Keys) -> Result<Self> {
        let mut config = Self::read_agent(keys, 1, 64)?;
        config.trainer.parts.push(CustomPart::World);
        config.checked()
    }

    /// The keys of the task `track`.
    pub(super) fn read(keys: &mut Keys) -> Result<Self> {
        let (mut scene, photos, size) = read_scene(keys)?;
        let matching = keys
            .network("model.matching", 0, 0..=256)
            .means("The channels of a correlation filter that follows its first box, or 0 for none.")?;
        let mut config = Self::read_agent(keys, scene.shape.channels, if matching > 0 { 512 } else { 64 })?;
        scene.steps = config.scene.steps;
        config.source =
            plain_ball(&scene).map_or(ClipSourceConfig::Generated { photos }, ClipSourceConfig::Ball);
        config.footprint.steps = scene.longest() * scene.objects;
        let frames = if plain_ball(&scene).is_some() { 1 } else { scene.longest() + 1 };
        config.footprint.pixels = scene.shape.values() * frames;
        config.scene = scene;
        config.first_gaze = keys
            .key("env.first_gaze", FirstGaze::Random, ..)
            .means("The gaze of frame 0: `random`, `centre`, or `target` for the object's box.")?;
        config.jitter = keys
            .training("train.jitter", 0.0, 0.0..=1.0)
            .means("The σ of the noise on the logarithm of the box's size, and on its angle.")?
            as f32;
        config.read_tracker_net(keys, matching, size)?;
        config.checked()
    }

    /// A RAM in a program's own world.
    fn read_agent(keys: &mut Keys, channels: usize, max_patch: usize) -> Result<Self> {
        let mut trainer = TrainerConfig::read(keys, Unit::Episodes)?;
        trainer.read_examples(keys)?;
        trainer.initial_weights = TrainerConfig::read_weights(
            keys,
            "train.init",
            "A run folder whose last weights training starts from.",
        )?;
        let steps = keys
            .key("env.max_steps", 78, 1..=10_000)
            .means("The scored frames after which an episode is cut.")?;
        let agent = RamConfig {
            relative: agent::read_relative(keys)?,
            ..agent::read_ram(keys, channels, max_patch)?
        };
        let shape = FrameShape { channels, height: 28, width: 28 };
        let config = Self {
            trainer,
            source: ClipSourceConfig::World,
            scene: SceneConfig { shape, steps, ..SceneConfig::default() },
            first_gaze: FirstGaze::Random,
            model: TrackModel::Ram(agent),
            inner_square: agent.retina.patch,
            method: keys
                .key("train.method", Method::Distance, ..)
                .means("How the gaze learns: `distance`, `reinforce` or `pool`.")?,
            buffer_capacity: keys
                .training("train.pool", 0, 0..=10_000)
                .means("The past batches that the method `pool` keeps.")?,
            location_std: keys.key("model.location_std", 1.0, 1e-3..=10.0).means(
                "The σ of a sampled gaze, in half-widths of the image. \
                Under `dram` it counts in half boxes, or in three cells if that is more.",
            )? as f32,
            jitter: 0.0,
            discount: agent::read_discount(keys)?,
            pg_coef: agent::read_reinforce_weight(keys)?,
            footprint: Footprint {
                kind: Architecture::Ram,
                agent,
                stacks: Vec::new(),
                width: agent.patch_units,
                steps,
                pixels: shape.values(),
            },
        };
        keys.unused_if(config.method != Method::Pool, "`train.method` is not pool", "train.pool");
        keys.unused_if(
            config.method == Method::Distance,
            "`train.method` is distance",
            "train.discount train.reinforce_weight",
        );
        Ok(config)
    }

    /// Makes the model DRAM, if `model.kind` or one of its options asks for that. An object has the side `size`.
    fn read_tracker_net(&mut self, keys: &mut Keys, matching: usize, size: f64) -> Result<()> {
        let mut kind = keys
            .network("model.kind", Architecture::Ram, ..)
            .means("The network: `ram` or `dram`. `ram` becomes `dram` where another key needs it.")?;
        let convolutions = agent::read_convolutions(
            keys,
            "model.convolutions",
            "The `[filters, side, stride]` of each layer that reads the retina.",
        )?;
        let mut span = keys
            .network("model.span", 0.0, 0.0..=512.0)
            .means("The retina's cells that the box spans, from 1 on, or 0 for `env.size`.")?;
        let zoom =
            keys.network("model.zoom", false, ..).means("Whether the agent estimates its box's size.")?;
        let turn =
            keys.network("model.turn", false, ..).means("Whether the agent estimates its box's angle.")?;
        let classify =
            keys.network("model.classify", false, ..).means("Whether the agent names its object's class.")?;
        let zoom_rate =
            keys.inference("model.zoom_rate", 1.0, 0.0..=1.0)
                .means("The share of a measured change in size that the box takes on.")? as f32;
        let aspect_rate =
            keys.inference("model.aspect_rate", 1.0, 0.0..=1.0)
                .means("The share of a measured change in aspect that the box takes on.")? as f32;
        let rates = keys
            .inference("model.memory", vec![0.0], (1..=8, 0.0..=1.0))
            .means("For each template of the correlation filter, the share that a frame replaces.")?;
        let reach = keys
            .inference("model.reach", 1.0, 0.1..=100.0)
            .means("The σ of the window that weights the filter's response around the gaze, in boxes.")?
            as f32;

        require!(kind.has_retina(), "`model.kind` must be ram or dram for tracking");
        let options = [
            ("model.zoom", zoom),
            ("model.turn", turn),
            ("model.classify", classify),
            ("model.matching", matching > 0),
            ("model.convolutions", !convolutions.is_empty()),
            ("env.objects", self.scene.objects > 1),
        ];
        if let Some((key, _)) = options.into_iter().find(|&(_, is_set)| is_set && kind == Architecture::Ram) {
            keys.notices.push(format!("`model.kind` is dram, since ram cannot do what `{key}` asks for"));
            kind = keys.imply("model.kind", Architecture::Dram);
        }
        keys.unused_if(!zoom, "`model.zoom` is false", "model.zoom_rate model.aspect_rate");
        keys.unused_if(!zoom && !turn, "`model.zoom` and `model.turn` are false", "train.jitter");
        keys.unused_if(matching == 0, "`model.matching` is 0", "model.memory model.reach");
        keys.unused_if(kind == Architecture::Dram, &kind.as_cause(), "model.glimpse_units model.relative");
        if kind == Architecture::Ram {
            keys.unused_if(true, &kind.as_cause(), "model.convolutions model.span");
            keys.unused_if(
                self.method == Method::Distance,
                "`train.method` is distance",
                "model.location_std",
            );
            return Ok(());
        }

        if span == 0.0 {
            span = keys.imply("model.span", size);
        }
        require_within("model.span", span, 1.0..=512.0)?;
        require!(
            self.method != Method::Pool,
            "`train.method` pool needs `model.kind` ram, which has one object and no convolutions, zoom, turn or classes"
        );
        let actions = if classify { self.scene.object.classes().len() } else { 0 };
        let agent = RamConfig { actions, relative: false, ..self.footprint.agent };
        let input = agent.retina.output_shape(agent.channels);
        self.footprint.kind = kind;
        self.footprint.stacks =
            vec![ConvStack { key: "model.convolutions", input, layers: convolutions.clone() }];
        self.inner_square = ((agent.retina.patch as f64 * (size / span)).round() as usize).max(1);
        let rates = rates.into_iter().map(|rate| rate as f32).collect();
        self.model = TrackModel::Tracker(TrackerNetConfig {
            agent,
            span: span as f32,
            convolutions,
            zoom: zoom.then_some([zoom_rate, aspect_rate]),
            turn,
            matcher: (matching > 0).then_some(CorrelationFilterConfig { channels: matching, rates, reach }),
        });
        Ok(())
    }

    fn checked(mut self) -> Result<Self> {
        self.footprint.check(&mut self.trainer)?;
        let batch = self.trainer.batch;
        if let Some(TrackerNetConfig { agent, span, convolutions, matcher: Some(filter), .. }) =
            self.tracker_net()
        {
            let Retina { patch, scales, .. } = agent.retina;
            require!(
                self.first_gaze == FirstGaze::Target,
                "`model.matching` needs a first box: set `env.first_gaze=target`"
            );
            require!(
                scales == 1,
                "`model.matching` has a wide and a close glimpse of its own: set `model.scales=1`"
            );
            let FilterGeometry { stride, close, .. } = FilterGeometry::new(convolutions, *span);
            require!(
                patch > close && (patch - close).is_multiple_of(2 * stride),
                "for `model.matching` with these convolutions and this span, `model.patch` must be {close} plus a multiple of {}",
                2 * stride
            );
            // Burn's operations copy out every window of a search.
            let windows = self.scene.objects
                * filter.channels
                * (patch / stride * (*span as usize).div_ceil(stride)).pow(2);
            require_memory("`model.matching` with this patch, span and batch", batch * windows)?;
            self.trainer.largest_buffer = self.trainer.largest_buffer.max(batch * windows);
        }
        if self.method == Method::Pool {
            require_within("train.pool", self.buffer_capacity, 1..=10_000)?;
            require_memory(
                "`train.pool` with this batch",
                self.buffer_capacity * batch * self.footprint.steps * 4,
            )?;
        }
        let remedy = "these scenes are generated: use sgd, or a fixed set of `train.examples`";
        self.trainer.require_finite_for_gd(self.trainer.examples.is_some(), remedy).map(|()| self)
    }

    /// The work of so many `passes` over one batch.
    pub(super) fn batch_work(&self, passes: usize) -> Work {
        let per_step = match self.model {
            // One kernel takes all steps.
            TrackModel::Ram(_) => 0,
            _ if self.has_correlation_filter() => FILTER_STEP_LAUNCHES,
            _ => DRAM_STEP_LAUNCHES,
        };
        self.footprint.arithmetic(passes * self.trainer.batch)
            + Work::launched(LOSS_LAUNCHES + per_step * self.footprint.steps)
    }

    pub(super) fn retina(&self) -> Retina {
        self.footprint.agent.retina
    }

    pub(super) fn tracker_net(&self) -> Option<&TrackerNetConfig> {
        match &self.model {
            TrackModel::Ram(_) => None,
            TrackModel::Tracker(tracker) => Some(tracker),
        }
    }

    pub(super) fn zooms(&self) -> bool {
        self.tracker_net().is_some_and(|tracker| tracker.zoom.is_some())
    }

    pub(crate) fn has_correlation_filter(&self) -> bool {
        self.tracker_net().is_some_and(|tracker| tracker.matcher.is_some())
    }

    /// A box as it is scored and shown. The box of a one-pixel ball is as large as the inner square.
    pub(crate) fn scored_box(&self, bbox: RotatedBox) -> RotatedBox {
        if self.scene.size == 1.0 { RotatedBox::square(bbox.centre, self.inner_square as f32) } else { bbox }
    }
}

/// The scene without its length, the folder of its backgrounds, and the exact side of its objects.
fn read_scene(keys: &mut Keys) -> Result<(SceneConfig, PathBuf, f64)> {
    let default = SceneConfig::default();
    let shape = FrameShape {
        width: keys.inference("env.width", 24, 4..=2048).means("The width of the field.")?,
        height: keys.inference("env.height", 24, 4..=2048).means("The height of the field.")?,
        channels: if keys.inference("env.colour", false, ..).means("Whether the field has colours.")? {
            3
        } else {
            1
        },
    };
    let side = shape.width.min(shape.height);
    let object = keys
        .inference("env.object", Object::Ball, ..)
        .means("What is followed: `ball`, `shape`, `digit` or `blob`.")?;
    let mut size = keys
        .inference("env.size", 1.0, ..)
        .means("The side of an object's box, which must be below the field's.")?;
    if object != Object::Ball && size == 1.0 {
        size = keys.imply("env.size", (side / 3).clamp(2, 20) as f64);
    }
    require_within("env.size", size, 1.0..=side as f64 - 1.0)?;
    let speed = keys
        .key("env.speed", 1.0, ..)
        .means("The factor on every speed, up to half of the room that an object has.")?;
    require_within("env.speed", speed, 0.0..=(side as f64 - size + 1.0) / 2.0)?;
    let photos = keys
        .key("env.folder", String::new(), ..)
        .reads(Text::Path)
        .means("A folder of photographs for backgrounds. It turns `black` into `photos`.")?;
    let mut background = keys
        .key("env.background", Background::Black, ..)
        .means("What lies behind: `black`, `painted` or `photos`.")?;
    if background == Background::Black && !photos.is_empty() {
        background = keys.imply("env.background", Background::Photos);
    }
    let scene = SceneConfig {
        shape,
        object,
        background,
        size: size as f32,
        speed: speed as f32,
        motions: keys
            .key("env.motion", Motions(default.motions), ..)
            .means(
                "One or, joined by `+`, several of `constant`, `variable`, `static`, \
            `mixed`, `sides`, `bounce`, `circle`, `parabola` and `walk`.",
            )?
            .0,
        objects: keys.inference("env.objects", 1, 1..=16).means("How many objects are followed.")?,
        spin: keys
            .key("env.spin", 0.0, 0.0..=1.0)
            .means("The most radians that an object turns in a frame.")? as f32,
        growth: keys
            .key("env.growth", 0.0, 0.0..=1.0)
            .means("The swing in the logarithm of an object's size.")? as f32,
        pulse: keys.key("env.pulse", 0.0, 0.0..=1.0).means("The depth of an object's beat.")? as f32,
        noise: keys.key("env.noise", 0.0, 0.0..=1.0).means("The σ of the noise on each pixel.")? as f32,
        camera: keys.key("env.camera", 0.0, 0.0..=1.0).means("The strength of a camera's faults.")? as f32,
        clutter: keys.key("env.clutter", 0, 0..=1000).means("The pieces of clutter.")?,
        occluders: keys.key("env.occluders", 0, 0..=100).means("The things that pass in front.")?,
        lit: keys.key("env.lit", 10, 1..=10_000).means("The frames that are seen before each dark spell.")?,
        dark: keys.key("env.dark", 0, 0..=10_000).means("The black frames of each dark spell.")?,
        steps: default.steps,
    };
    keys.unused_if(scene.dark == 0, "`env.dark` is 0", "env.lit");
    keys.unused_if(background != Background::Photos, "`env.background` is not photos", "env.folder");
    Ok((scene, photos.into(), size))
}

/// The ball's motion, if the scene is the slides' own.
fn plain_ball(scene: &SceneConfig) -> Option<Motion> {
    let plain = |motion| SceneConfig { motions: vec![motion], steps: scene.steps, ..SceneConfig::default() };
    [Motion::Constant, Motion::Variable, Motion::Static, Motion::Mixed]
        .into_iter()
        .find(|&motion| *scene == plain(motion))
}
