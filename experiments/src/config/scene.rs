//! From the keys of the task `track` to its scene and its network.

use anyhow::Result;
use foveate_env::clips::{Background, Motion, Object, SceneConfig};
use foveate_env::geometry::RotatedBox;
use foveate_models::policy::{CorrelationFilterConfig, FilterGeometry, TrackerNetConfig};

use super::{Architecture, FirstGaze, Method, Settings, TaskKind, fits, within};
use crate::error::require;

impl Settings {
    pub(crate) fn script(&self) -> SceneConfig {
        let (env, mut script) = (&self.env, SceneConfig::default());
        (script.shape, script.steps, script.motions) = (self.scene(), env.max_steps, env.motion.0.clone());
        (script.object, script.objects, script.background) = (env.object, env.objects, env.background);
        (script.clutter, script.occluders, script.lit, script.dark) =
            (env.clutter, env.occluders, env.lit, env.dark);
        [script.speed, script.size, script.spin, script.growth, script.pulse, script.noise, script.camera] =
            [env.speed, env.size, env.spin, env.growth, env.pulse, env.noise, env.camera]
                .map(|value| value as f32);
        script
    }

    /// The ball's motion, if the scene is the slides' own, whose few frames go to the device once.
    pub(crate) fn plain_ball(&self) -> Option<Motion> {
        let (script, mut plain) = (self.script(), SceneConfig::default());
        let motions = [Motion::Constant, Motion::Variable, Motion::Static, Motion::Mixed];
        let motion = motions.into_iter().find(|&motion| script.motions == [motion])?;
        (plain.motions, plain.steps) = (vec![motion], script.steps);
        (script == plain).then_some(motion)
    }

    /// A box as it is scored and shown. That of a one-pixel ball is as large as the inner square.
    pub(crate) fn scored_box(&self, pose: RotatedBox) -> RotatedBox {
        if self.env.size == 1.0 { RotatedBox::square(pose.centre, self.inner_square() as f32) } else { pose }
    }

    /// The pixels that the retina's inner square spans, when the box has the object's usual size.
    pub(crate) fn inner_square(&self) -> usize {
        let zoom = if self.model.kind == Architecture::Dram { self.env.size / self.model.span } else { 1.0 };
        ((self.model.patch as f64 * zoom).round() as usize).max(1)
    }

    pub(crate) fn follower(&self) -> TrackerNetConfig {
        let model = &self.model;
        let classes = if model.classify { self.env.object.classes().len() } else { 0 };
        let mut follower =
            TrackerNetConfig::new(model.agent(self.scene().channels, classes), model.span as f32);
        (follower.convolutions, follower.turn) = (model.convolutions.clone(), model.turn);
        follower.zoom = model.zoom.then_some([model.zoom_rate as f32, model.aspect_rate as f32]);
        follower.matcher = (model.matching > 0).then(|| {
            let mut matcher = CorrelationFilterConfig::new(model.matching);
            (matcher.rates, matcher.reach) =
                (model.memory.iter().map(|&rate| rate as f32).collect(), model.reach as f32);
            matcher
        });
        follower
    }

    /// With the keys that others imply, so that an option works wherever it is set.
    pub(super) fn completed(mut self) -> Self {
        let Self { task: TaskKind::Track, env, model, .. } = &mut self else { return self };
        let decides = model.zoom || model.turn || model.classify || model.matching > 0;
        if model.kind == Architecture::Ram && (decides || env.objects > 1 || !model.convolutions.is_empty()) {
            model.kind = Architecture::Dram;
        }
        if env.object != Object::Ball && env.size == 1.0 {
            env.size = (env.width.min(env.height) / 3).clamp(2, 20) as f64;
        }
        if model.kind == Architecture::Dram && model.span == 0.0 {
            model.span = env.size;
        }
        if env.background == Background::Black && !env.folder.is_empty() {
            env.background = Background::Photos;
        }
        self
    }

    pub(super) fn validate_scene(&self) -> Result<()> {
        let Self { env, model, train, .. } = self;
        if self.task != TaskKind::Track {
            require!(env.first_gaze != FirstGaze::Target, "`env.first_gaze` target applies only to tracking");
            return Ok(());
        }
        within("env.width", env.width, 4..=2048)?;
        within("env.height", env.height, 4..=2048)?;
        let side = env.width.min(env.height) as f64;
        within("env.size", env.size, 1.0..=side - 1.0)?;
        within("env.speed", env.speed, 0.0..=(side - env.size + 1.0) / 2.0)?;
        within("env.objects", env.objects, 1..=16)?;
        within("env.occluders", env.occluders, 0..=100)?;
        within("env.lit", env.lit, 1..=10_000)?;
        within("env.dark", env.dark, 0..=10_000)?;
        within("model.span", model.span, if model.kind == Architecture::Dram { 1.0 } else { 0.0 }..=512.0)?;
        within("model.matching", model.matching, 0..=256)?;
        within("model.reach", model.reach, 0.1..=100.0)?;
        require!((1..=8).contains(&model.memory.len()), "`model.memory` needs 1 to 8 rates");
        let shares = [
            ("env.spin", env.spin),
            ("env.growth", env.growth),
            ("env.pulse", env.pulse),
            ("env.noise", env.noise),
            ("env.camera", env.camera),
            ("model.zoom_rate", model.zoom_rate),
            ("model.aspect_rate", model.aspect_rate),
            ("train.jitter", train.jitter),
        ];
        for (key, value) in shares.into_iter().chain(model.memory.iter().map(|&rate| ("model.memory", rate)))
        {
            within(key, value, 0.0..=1.0)?;
        }
        require!(model.kind.has_retina(), "`model.kind` must be ram or dram for tracking");
        require!(
            model.kind == Architecture::Ram || train.method != Method::Pool,
            "`train.method` pool needs `model.kind` ram, which has one object and no convolutions, zoom, turn or classes"
        );
        if model.matching > 0 { self.validate_matching() } else { Ok(()) }
    }

    fn validate_matching(&self) -> Result<()> {
        let Self { env, model, .. } = self;
        require!(
            env.first_gaze == FirstGaze::Target,
            "`model.matching` needs a first box: set `env.first_gaze=target`"
        );
        require!(
            model.scales == 1,
            "`model.matching` has a wide and a close glimpse of its own: set `model.scales=1`"
        );
        let FilterGeometry { stride, close, .. } =
            FilterGeometry::new(&model.convolutions, model.span as f32);
        require!(
            model.patch > close && (model.patch - close).is_multiple_of(2 * stride),
            "for `model.matching` with these convolutions and this span, `model.patch` must be {close} plus a multiple of {}",
            2 * stride
        );
        fits("`model.matching` with this patch, span and batch", self.train.batch * self.windows())
    }
}
