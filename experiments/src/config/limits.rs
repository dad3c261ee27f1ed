//! The limits of a config's values.

use anyhow::Result;
use foveate_env::data::DigitTask;
use foveate_models::encoder::{STAGES, conv_shapes};
use foveate_models::optimizers::Rule;
use foveate_models::policy::{FilterGeometry, VideoNetConfig};

use super::choices::{Architecture, FirstGaze, Gaze, Method, TaskKind};
use super::file::ConfigFile;
use super::footprint::ConvStack;
use crate::error::{require, require_within as within};

pub(super) const MAX_UNITS: usize = 4096;
pub(super) const MAX_UPDATES: u64 = 1_000_000_000_000;
/// The most memory that a batch's activations, or the pool, may need.
const MAX_GIB: f64 = 4.0;

/// Refuses so many floats, and blames `keys`.
pub(crate) fn require_memory(keys: &str, floats: usize) -> Result<()> {
    let gib = floats as f64 * 4.0 / f64::from(1 << 30);
    require!(gib <= MAX_GIB, "{keys} would need {gib:.1} GiB, and the limit is {MAX_GIB} GiB");
    Ok(())
}

pub(super) fn layers_within(key: &str, layers: usize, sizes: &[usize], largest: usize) -> Result<()> {
    require!(layers <= 16, "`{key}` has more layers than the limit of 16");
    sizes.iter().try_for_each(|&size| within(key, size, 1..=largest))
}

impl ConfigFile {
    pub(super) fn validate(&self) -> Result<()> {
        let Self { env, model, train, eval, .. } = self;
        let max_steps = if self.task.counts_steps() { 1_000_000 } else { 10_000 };
        within("env.max_steps", env.max_steps, 1..=max_steps)?;
        let min_canvas = match (self.task, env.puzzle) {
            (TaskKind::Images | TaskKind::Photos | TaskKind::Megapixel, _) => 8,
            (_, DigitTask::Single) => 28,
            // Wherever one digit lies, a second must fit beside it.
            _ => 84,
        };
        within("env.canvas", env.canvas, min_canvas..=1000)?;
        within("env.distort", env.distort, 0.0..=3.0)?;
        within("env.generated", env.generated, 0.0..=1.0)?;
        within("env.clutter", env.clutter, 0..=1000)?;
        within("env.glimpses", env.glimpses, 1..=100)?;
        within("env.shift", env.shift, 0..=14)?;
        let max_patch = if model.matching > 0 || self.task.has_encoder() || self.task == TaskKind::Video {
            512
        } else {
            64
        };
        within("model.patch", model.patch, 1..=max_patch)?;
        within("model.scales", model.scales, 1..=6)?;
        within("model.patch_units", model.patch_units, 1..=MAX_UNITS)?;
        within("model.gaze_units", model.gaze_units, 1..=MAX_UNITS)?;
        within("model.glimpse_units", model.glimpse_units, 1..=MAX_UNITS)?;
        within("model.hidden_units", model.hidden_units, 1..=MAX_UNITS)?;
        within("model.patch_gain", model.patch_gain, 1e-3..=1e3)?;
        within("model.gaze_scale", model.gaze_scale, 1e-3..=1e3)?;
        within("model.location_std", model.location_std, 1e-3..=10.0)?;
        within("model.context", model.context, 0..=self.frame_shape().width)?;
        within("train.episodes", train.episodes, 1..=MAX_UPDATES)?;
        within("train.batch", train.batch, 1..=65_536)?;
        within("train.examples", train.examples, 0..=10_000_000)?;
        within("train.discount", train.discount, 0.0..=1.0)?;
        within("train.reinforce_weight", train.reinforce_weight, 0.0..=1e3)?;
        within("train.spread_weight", train.spread_weight, 0.0..=1e3)?;
        within("train.spread_reach", train.spread_reach, 0.0..=1.0)?;
        within("train.guide_weight", train.guide_weight, 0.0..=1e3)?;
        within("train.early_weight", train.early_weight, 0.0..=1e3)?;
        within("train.std_decay", train.std_decay, 0.01..=1.0)?;
        within("train.lambda", train.lambda, 0.0..=1.0)?;
        within("train.entropy_weight", train.entropy_weight, 0.0..=1e3)?;
        within("train.patience", train.patience, 0..=1_000_000)?;
        within("eval.episodes", eval.episodes, 1..=1_000_000)?;
        within("eval.validation", eval.validation, 1..=1_000_000)?;
        within("eval.every", eval.every, 1..=MAX_UPDATES)?;
        within("log.every", self.log.every, 1..=MAX_UPDATES)?;
        within("checkpoint.every", self.checkpoint.every, 1..=MAX_UPDATES)?;
        self.optimizer.validate()?;
        self.validate_convolutions()?;
        self.validate_scene()?;
        if self.task.counts_steps() {
            return self.validate_game();
        }
        require!(model.convolutions.0.is_some(), "`model.convolutions` auto applies only to games");
        require!(
            train.gaze != Gaze::Fixed || self.task == TaskKind::Catch,
            "`train.gaze` fixed applies only to games"
        );
        if self.task == TaskKind::Video {
            return self.validate_video();
        }
        if self.task.has_encoder() {
            return self.validate_photos();
        }
        require_memory(
            "the widest layer of `model`, with its gradient and optimizer,",
            4 * self.largest_weight(),
        )?;

        let rows = train.batch * self.longest_episode();
        require_memory("`train.batch` with this model", train.batch * self.floats_per_episode())?;
        if train.method == Method::Pool {
            within("train.pool", train.pool, 1..=10_000)?;
            require_memory("`train.pool` with this batch", train.pool * rows * 4)?;
        }
        let (finite, remedy) = match self.task {
            TaskKind::Svhn if env.generated > 0.0 => (false, "real numbers alone with `env.generated=0`"),
            task if task.classifies() => {
                let is_translated = task == TaskKind::Digits && (env.canvas, env.clutter) != (28, 0);
                (
                    !is_translated && env.shift == 0 && env.distort == 0.0,
                    "plain images with `env.shift=0` and `env.distort=0`",
                )
            }
            _ => (train.examples > 0, "a fixed set of `train.examples`"),
        };
        require!(
            finite || self.optimizer.rule != Rule::Gd,
            "`optimizer.rule` gd needs a finite data set, but these scenes are generated: use sgd, or {remedy}"
        );
        Ok(())
    }

    fn validate_photos(&self) -> Result<()> {
        let Self { env, model, train, .. } = self;
        within("env.crop", env.crop, 0.1..=1.0)?;
        require!(!model.encoder.is_empty(), "`model.encoder` is empty: give timm/NAME, a folder or a file");
        within("model.tuned_stages", model.tuned_stages, 0..=STAGES)?;
        require!((1..=8).contains(&model.glimpse_sizes.len()), "`model.glimpse_sizes` needs 1 to 8 sizes");
        model.glimpse_sizes.iter().try_for_each(|&size| within("model.glimpse_sizes", size, 0.001..=1.0))?;
        require!(
            [2, 4, 8, 16, 32].contains(&model.gaze_stride),
            "`model.gaze_stride` must be 2, 4, 8, 16 or 32, but is {}",
            model.gaze_stride
        );
        within("model.saliency_weight", model.saliency_weight, 0.0..=10.0)?;
        within("model.confidence", model.confidence, 0.0..=1.0)?;
        layers_within("model.hidden", model.hidden.len(), &model.hidden, MAX_UNITS)?;
        within("train.balance", train.balance, 0.0..=1.0)?;
        within("train.dropout", train.dropout, 0.0..=0.95)?;
        require!(
            self.optimizer.rule != Rule::Gd,
            "`optimizer.rule` gd needs a finite data set, but these images are drawn at random: use sgd"
        );
        require_memory("`train.batch` with this model", train.batch * self.floats_per_episode())
    }

    fn validate_video(&self) -> Result<()> {
        let Self { model, train, .. } = self;
        let cell = VideoNetConfig::MAX_STRIDE;
        require!(
            model.patch >= 2 * cell && model.patch.is_multiple_of(cell),
            "`model.patch` must be a multiple of {cell}, from {}",
            2 * cell
        );
        within("model.span", model.span, 8.0..=model.patch as f64 / 2.0)?;
        if train.first_patch > 0 {
            within("train.first_patch", train.first_patch, (2.0 * model.span) as usize..=512)?;
        }
        within("model.hidden_units", model.hidden_units, 1..=512)?;
        within("model.matching", model.matching, 1..=256)?;
        within("model.confidence", model.confidence, 0.0..=1.0)?;
        self.validate_online_updates()?;
        let layers = &model.convolutions;
        layers_within("model.convolutions", layers.len(), layers.as_flattened(), 512)?;
        let stride = layers.iter().fold(1_usize, |product, &[.., stride]| product.saturating_mul(stride));
        let fits = |&[_, kernel, stride]: &[usize; 3]| {
            (stride..=8).contains(&kernel) && (stride > 1 || kernel % 2 == 1)
        };
        require!(
            cell.is_multiple_of(stride) && layers.iter().all(fits),
            "`model.convolutions` needs strides whose product divides {cell}, and kernels from the stride up to 8, odd at a stride of 1"
        );
        require!(
            self.optimizer.rule != Rule::Gd,
            "`optimizer.rule` gd needs a finite data set, but these clips are drawn at random: use sgd"
        );
        require_memory("`train.batch` with this model", train.batch * self.floats_per_episode())
    }

    /// The keys that say how a tracker's box and memory follow its object.
    fn validate_online_updates(&self) -> Result<()> {
        let Self { model, train, .. } = self;
        within("model.reach", model.reach, 0.1..=100.0)?;
        require!((1..=8).contains(&model.memory.len()), "`model.memory` needs 1 to 8 rates");
        model.memory.iter().try_for_each(|&rate| within("model.memory", rate, 0.0..=1.0))?;
        within("model.zoom_rate", model.zoom_rate, 0.0..=1.0)?;
        within("model.aspect_rate", model.aspect_rate, 0.0..=1.0)?;
        within("train.jitter", train.jitter, 0.0..=1.0)
    }

    fn validate_convolutions(&self) -> Result<()> {
        for ConvStack { key, input, layers } in self.conv_stacks() {
            layers_within(key, layers.len(), layers.as_flattened(), 1024)?;
            let [_, height, width] = input;
            require!(
                conv_shapes(input, layers).is_some(),
                "`{key}` do not fit their input of {height}×{width}"
            );
        }
        Ok(())
    }

    fn validate_scene(&self) -> Result<()> {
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
        self.validate_online_updates()?;
        let fractions = [
            ("env.spin", env.spin),
            ("env.growth", env.growth),
            ("env.pulse", env.pulse),
            ("env.noise", env.noise),
            ("env.camera", env.camera),
        ];
        for (key, value) in fractions {
            within(key, value, 0.0..=1.0)?;
        }
        require!(model.kind.has_retina(), "`model.kind` must be ram or dram for tracking");
        require!(
            model.kind == Architecture::Ram || train.method != Method::Pool,
            "`train.method` pool needs `model.kind` ram, which has one object and no convolutions, zoom, turn or classes"
        );
        if model.matching > 0 { self.validate_correlation_filter() } else { Ok(()) }
    }

    fn validate_correlation_filter(&self) -> Result<()> {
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
        require_memory(
            "`model.matching` with this patch, span and batch",
            self.train.batch * self.filter_windows(),
        )
    }
}
