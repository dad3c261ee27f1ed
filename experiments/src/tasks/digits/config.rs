//! The keys of classifying digits, house numbers and a user's small images.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use foveate_env::data::{Augment, DigitConfig, DigitTask, MAX_DIGITS, svhn};
use foveate_env::geometry::FrameShape;
use foveate_models::networks::{DramConfig, FeedForwardConfig, RamConfig};
use foveate_models::sensor::Retina;
use serde::{Deserialize, Serialize};

use crate::error::{require, require_within};
use crate::keys::{Keys, Text};
use crate::tasks::agent::{self, Architecture, FirstGaze, Gaze, RETINA_KEYS, StdSchedule, WEIGHTS};
use crate::tasks::footprint::{ConvStack, DRAM_STEP_LAUNCHES, Footprint, LOSS_LAUNCHES};
use crate::train::{CustomPart, TrainerConfig, Unit};
use crate::work::Work;

/// The launches of a step of RAM as a classifier, forwards and backwards.
const RAM_STEP_LAUNCHES: usize = 3;
/// The keys that only a gaze which learns reads.
const GAZE_KEYS: &str = "model.location_std model.relative train.discount train.reward train.reinforce_weight \
    train.spread_weight train.spread_reach train.guide_weight train.std_decay train.entropy_weight";

#[derive(Clone)]
pub(crate) struct ClassifyConfig {
    pub(crate) trainer: TrainerConfig,
    pub(crate) dataset: DatasetConfig,
    pub(crate) shape: FrameShape,
    /// Without outputs, since the data set knows its labels.
    pub(super) model: ClassifierModel,
    /// The steps for each symbol of a label. A network without a retina takes one.
    pub(crate) glimpses: usize,
    pub(super) first_gaze: FirstGaze,
    pub(super) gaze: Gaze,
    pub(super) location_std: StdSchedule,
    pub(super) loss: LossConfig,
    footprint: Footprint,
}

#[derive(Clone)]
pub(crate) enum DatasetConfig {
    Digits(DigitConfig),
    Svhn { extra: bool, generated: f64, augment: Augment },
    Folder { path: PathBuf, augment: Augment },
}

#[derive(Clone)]
pub(super) enum ClassifierModel {
    Ram(RamConfig),
    Dram(DramConfig),
    FeedForward(FeedForwardConfig),
}

/// What a classifier's gazes are rewarded with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Reward {
    /// 1 for the right class, as in Mnih et al. 2014.
    Correct,
    /// The probability given to the right class, which is far less noisy.
    Probability,
    /// The rise in that probability with each glimpse, which credits the gaze that caused it.
    Progress,
}

#[derive(Clone, Copy)]
pub(super) struct LossConfig {
    pub(super) reward: Reward,
    pub(super) discount: f32,
    pub(super) pg_coef: f32,
    pub(super) early_coef: f32,
    pub(super) stop_at_error: bool,
    /// The weight of inhibition of return, and of the penalty on gazes past `gaze_bound`.
    pub(super) spread_coef: f32,
    pub(super) gaze_bound: f32,
    pub(super) entropy_coef: f32,
    /// The weight of the guide term at the start.
    pub(super) guide_coef: f64,
}

impl ClassifyConfig {
    pub(super) fn read_digits(keys: &mut Keys) -> Result<Self> {
        let puzzle = keys
            .key("env.puzzle", DigitTask::Single, ..)
            .means("What is asked: a `single` digit, a `pair`, or their `sum`.")?;
        let side = read_canvas(keys)?;
        // Wherever one digit lies, a second must fit beside it.
        require_within("env.canvas", side, if puzzle == DigitTask::Single { 28 } else { 84 }..=1000)?;
        let mut digits = DigitConfig::new(side);
        digits.puzzle = puzzle;
        digits.clutter =
            keys.key("env.clutter", 0, 0..=1000).means("The 8×8 crops of other digits in each scene.")?;
        digits.augment = read_augment(keys)?;
        let is_finite = (side, digits.clutter) == (28, 0) && is_plain(digits.augment);
        let shape = FrameShape { channels: 1, height: side, width: side };
        Self::read(keys, DatasetConfig::Digits(digits), shape, puzzle.labels().slots(), is_finite)
    }

    pub(super) fn read_svhn(keys: &mut Keys) -> Result<Self> {
        let extra = keys.key("env.extra", false, ..).means("Whether it also trains on `svhn/extra`.")?;
        let generated = keys
            .training("env.generated", 0.0, 0.0..=1.0)
            .means("The share of the training numbers that are generated.")?;
        let augment = read_augment(keys)?;
        let config = Self::read(
            keys,
            DatasetConfig::Svhn { extra, generated, augment },
            svhn::SHAPE,
            MAX_DIGITS,
            generated > 0.0 || is_plain(augment),
        )?;
        let remedy = "these scenes are generated: use sgd, or real numbers alone with `env.generated=0`";
        config.trainer.require_finite_for_gd(generated == 0.0, remedy).map(|()| config)
    }

    pub(super) fn read_images(keys: &mut Keys) -> Result<Self> {
        let path = keys
            .key("env.folder", String::new(), ..)
            .reads(Text::Path)
            .means("The folder that has a folder for each class.")?;
        let side = read_canvas(keys)?;
        let colour =
            keys.inference("env.colour", false, ..).means("Whether the images keep their colours.")?;
        let shape = FrameShape { channels: if colour { 3 } else { 1 }, height: side, width: side };
        let augment = read_augment(keys)?;
        let mut config = Self::read(
            keys,
            DatasetConfig::Folder { path: path.clone().into(), augment },
            shape,
            1,
            is_plain(augment),
        )?;
        config.trainer.parts.extend(path.is_empty().then_some(CustomPart::Dataset));
        Ok(config)
    }

    /// The keys of the network and of its loss, for labels of at most so many `slots`.
    fn read(
        keys: &mut Keys,
        dataset: DatasetConfig,
        shape: FrameShape,
        slots: usize,
        is_finite: bool,
    ) -> Result<Self> {
        let mut trainer = TrainerConfig::read(keys, Unit::Episodes)?;
        trainer.read_examples(keys)?;
        let glimpses = keys
            .inference("env.glimpses", 2, 1..=100)
            .means("The glimpses for each symbol of the answer.")?;
        let first_gaze = keys
            .key("env.first_gaze", FirstGaze::Random, ..)
            .means("The first glimpse, unless a context network chooses it: `centre` or `random`.")?;
        require!(first_gaze != FirstGaze::Target, "`env.first_gaze` target applies only to tracking");
        let gaze = Gaze::read_for_images(keys)?;
        let location_std = StdSchedule::read(keys)?;
        let loss = LossConfig::read(keys, &dataset)?;
        let (model, mut footprint) = read_model(keys, shape, glimpses)?;

        let kind = footprint.kind;
        let glimpses = if kind.has_retina() { glimpses } else { 1 };
        footprint.steps = if kind.has_retina() { glimpses * slots } else { 1 };
        let retina_keys =
            format!("{RETINA_KEYS} {GAZE_KEYS} train.gaze env.glimpses env.first_gaze train.early_weight");
        keys.unused_if(!kind.has_retina(), &kind.as_cause(), &retina_keys);
        keys.unused_if(gaze != Gaze::Learned, "`train.gaze` is not learned", GAZE_KEYS);
        let has_context = matches!(&model, ClassifierModel::Dram(dram) if dram.context > 0);
        keys.unused_if(footprint.steps == 1 && !has_context, "`env.glimpses` is 1", GAZE_KEYS);
        keys.unused_if(loss.spread_coef == 0.0, "`train.spread_weight` is 0", "train.spread_reach");

        footprint.check(&mut trainer)?;
        let remedy =
            "these scenes are generated: use sgd, or plain images with `env.shift=0` and `env.distort=0`";
        trainer.require_finite_for_gd(is_finite, remedy)?;
        Ok(Self { trainer, dataset, shape, model, glimpses, first_gaze, gaze, location_std, loss, footprint })
    }

    /// The work of so many `passes` over one batch.
    pub(super) fn batch_work(&self, passes: usize) -> Work {
        let per_step =
            if self.footprint.kind == Architecture::Dram { DRAM_STEP_LAUNCHES } else { RAM_STEP_LAUNCHES };
        self.footprint.arithmetic(passes * self.trainer.batch)
            + Work::replayed(LOSS_LAUNCHES + per_step * self.footprint.steps)
    }

    pub(crate) fn retina(&self) -> Option<Retina> {
        self.footprint.kind.has_retina().then_some(self.footprint.agent.retina)
    }
}

impl LossConfig {
    fn read(keys: &mut Keys, dataset: &DatasetConfig) -> Result<Self> {
        let config = Self {
            reward: keys.training("train.reward", Reward::Correct, ..).means(
                "The gaze's reward: 1 for a `correct` answer, its `probability`, or the `progress` in that.",
            )?,
            discount: agent::read_discount(keys)?,
            pg_coef: agent::read_reinforce_weight(keys)?,
            early_coef: keys
                .training("train.early_weight", 0.0, WEIGHTS)
                .means("The weight of the cross-entropy before a symbol's last glimpse.")?
                as f32,
            stop_at_error: keys
                .training("train.stop_at_error", false, ..)
                .means("Whether the gradient ends with a number's first wrong digit.")?,
            spread_coef: keys
                .training("train.spread_weight", 0.0, WEIGHTS)
                .means("The weight of the term that pushes glimpses apart.")? as f32,
            gaze_bound: keys
                .training("train.spread_reach", 0.0, 0.0..=1.0)
                .means("How near the centre that term keeps them, in half-widths of the image.")?
                as f32,
            entropy_coef: keys
                .training("train.entropy_weight", 0.0, WEIGHTS)
                .means("The weight of the bonus for a broad priority map.")? as f32,
            guide_coef: match dataset {
                DatasetConfig::Folder { .. } => 0.0,
                _ => keys
                    .training("train.guide_weight", 0.0, 0.0..=1e3)
                    .means("The weight, at the start, of the term that draws gazes to the digits.")?,
            },
        };
        let is_svhn = matches!(dataset, DatasetConfig::Svhn { .. });
        keys.unused_if(!is_svhn, "only house numbers are read digit by digit", "train.stop_at_error");
        Ok(config)
    }
}

fn read_model(keys: &mut Keys, shape: FrameShape, glimpses: usize) -> Result<(ClassifierModel, Footprint)> {
    let kind = keys
        .network("model.kind", Architecture::Ram, ..)
        .means("An attention model (`ram`, `dram`), or a baseline on all pixels (`fc`, `conv`).")?;
    let agent =
        RamConfig { relative: agent::read_relative(keys)?, ..agent::read_ram(keys, shape.channels, 64)? };
    let convolutions = agent::read_convolutions(
        keys,
        "model.convolutions",
        "The `[filters, side, stride]` of each layer of `conv`, or of DRAM's glimpse network.",
    )?;
    let context = keys
        .network("model.context", 0, ..)
        .means("DRAM's context network sees the image this many times smaller. At 0 there is none.")?;
    require_within("model.context", context, 0..=shape.width)?;
    let context_convolutions = agent::read_convolutions(
        keys,
        "model.context_convolutions",
        "The `[filters, side, stride]` of each layer of the context network.",
    )?;
    let has_map = keys
        .network("model.priority_map", false, ..)
        .means("Whether the context network gives a map of gazes, in place of a first state.")?;

    let context_keys = "model.context_convolutions model.priority_map train.entropy_weight";
    keys.unused_if(kind != Architecture::Ram, &kind.as_cause(), "model.patch_units model.gaze_units");
    keys.unused_if(!kind.has_retina(), &kind.as_cause(), "model.glimpse_units");
    keys.unused_if(
        matches!(kind, Architecture::Ram | Architecture::Fc),
        &kind.as_cause(),
        "model.convolutions",
    );
    keys.unused_if(kind != Architecture::Dram, &kind.as_cause(), &format!("model.context {context_keys}"));
    keys.unused_if(context == 0, "`model.context` is 0", context_keys);
    keys.unused_if(!has_map, "`model.priority_map` is false", "train.entropy_weight");

    let image @ [channels, height, width] = shape.dimensions();
    let stack = |input, layers: &[_]| ConvStack { key: "model.convolutions", input, layers: layers.to_vec() };
    let whole = |layers: &[_], depth| {
        let network = FeedForwardConfig::new(image, layers, &vec![agent.hidden_units; depth], 0);
        (ClassifierModel::FeedForward(network), vec![stack(image, layers)])
    };
    let (model, stacks) = match kind {
        Architecture::Ram => (ClassifierModel::Ram(agent), Vec::new()),
        Architecture::Fc => whole(&[], 2),
        Architecture::Conv => whole(&convolutions, 1),
        Architecture::Dram => {
            let mut stacks = vec![stack(agent.retina.output_shape(channels), &convolutions)];
            stacks.extend((context > 0).then(|| ConvStack {
                key: "model.context_convolutions",
                ..stack([channels, height / context, width / context], &context_convolutions)
            }));
            let priority_period = NonZeroUsize::new(glimpses).filter(|_| has_map);
            let dram = DramConfig {
                agent,
                convolutions,
                size: [height, width],
                context,
                context_convolutions,
                priority_period,
            };
            (ClassifierModel::Dram(dram), stacks)
        }
    };
    let width = if kind == Architecture::Dram { agent.glimpse_units } else { 0 };
    Ok((model, Footprint { kind, agent, stacks, width, steps: 1, pixels: shape.values() }))
}

fn read_canvas(keys: &mut Keys) -> Result<usize> {
    keys.key("env.canvas", 28, 8..=1000).means("The side of the image. One digit needs 28, and two need 84.")
}

fn read_augment(keys: &mut Keys) -> Result<Augment> {
    Ok(Augment {
        shift: keys
            .training("env.shift", 0, 0..=14)
            .means("The most pixels by which a training image moves at random.")?,
        distort: keys
            .training("env.distort", 0.0, 0.0..=3.0)
            .means("At 1, training images turn, shear and stretch by up to about a quarter.")?
            as f32,
    })
}

fn is_plain(augment: Augment) -> bool {
    augment.shift == 0 && augment.distort == 0.0
}
