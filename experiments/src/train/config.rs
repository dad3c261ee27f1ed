//! The keys that every task has.

use std::path::PathBuf;

use anyhow::Result;
use foveate_env::data::Split;
use foveate_models::ops::Kernels;
use foveate_models::optimizers::{OptimizerConfig, Rule};

use crate::error::require;
use crate::keys::{Keys, Text};
use crate::work::Work;

pub(crate) const MAX_COUNT: u64 = 1_000_000_000_000;
/// The launches of an optimizer's step, and those that Muon's iterations add.
const STEP_LAUNCHES: f64 = 5.0;
const MUON_LAUNCHES: f64 = 170.0;

/// What a budget counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unit {
    Episodes,
    Steps,
}

impl Unit {
    pub(crate) fn name(self) -> &'static str {
        if self == Self::Steps { "steps" } else { "episodes" }
    }
}

/// A part that a program gives to `Setup`, named as the method that takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CustomPart {
    Task,
    World,
    Env,
    Dataset,
    Photos,
    Clips,
    Optimizer,
    Encoder,
}

/// What the trainer and the runner need. The intervals count updates.
#[derive(Clone)]
pub(crate) struct TrainerConfig {
    pub(crate) unit: Unit,
    pub(crate) budget: u64,
    pub(crate) batch: usize,
    pub(crate) optimizer: OptimizerConfig,
    pub(crate) kernels: Kernels,
    pub(crate) eval: EvalConfig,
    pub(crate) log_interval: u64,
    pub(crate) validation_interval: u64,
    pub(crate) checkpoint_interval: u64,
    /// The validations without a new best score after which training ends early.
    pub(crate) patience: Option<u64>,

    // The task fills in the rest.
    /// If set, training repeats a fixed set of this many examples.
    pub(crate) examples: Option<usize>,
    /// The floats in the largest tensor of an update.
    pub(crate) largest_buffer: usize,
    /// The run or the shipped tracker whose weights training starts from.
    pub(crate) initial_weights: Option<PathBuf>,
    /// The run or the shipped tracker that the network is distilled from.
    pub(crate) teacher: Option<PathBuf>,
    /// The run or the shipped tracker that gives a new network those of its weights that fit.
    pub(crate) donor: Option<PathBuf>,
    /// Whether its weights go to other users, so that `train.init` brings its own sizes, and an export has no paths.
    pub(crate) shares_networks: bool,
    /// The parts that the config asks a program for.
    pub(crate) parts: Vec<CustomPart>,
}

#[derive(Clone, Copy)]
pub(crate) struct EvalConfig {
    pub(crate) test_episodes: usize,
    pub(crate) validation_episodes: usize,
    /// How many are played at once.
    pub(crate) batch: usize,
}

impl EvalConfig {
    /// The most episodes that are taken of a held-out `split`.
    pub(crate) fn episodes(self, split: Split) -> usize {
        if split == Split::Test { self.test_episodes } else { self.validation_episodes }
    }
}

impl TrainerConfig {
    pub(crate) fn read(keys: &mut Keys, unit: Unit) -> Result<Self> {
        let (name, meaning) = match unit {
            Unit::Episodes => ("train.episodes", "The budget in episodes or images, rounded up to updates."),
            Unit::Steps => ("train.steps", "The budget, in steps over all copies of the game."),
        };
        let budget = keys.training(name, 1, 1..=MAX_COUNT).free_on_resume().means(meaning)?;
        let batch = keys
            .training("train.batch", 1, 1..=65_536)
            .means("The episodes, images or steps of a game in an update.")?;
        let patience = keys.training("train.patience", 0, 0..=1_000_000).free_on_resume().means(
            "Training ends early after so many validations without a new best score, or never at 0.",
        )?;
        let optimizer = read_optimizer(keys)?;
        let eval = EvalConfig {
            test_episodes: keys
                .key("eval.episodes", 1, 1..=1_000_000)
                .free_on_resume()
                .means("The episodes, images or videos of the test.")?,
            validation_episodes: keys
                .key("eval.validation", 1, 1..=1_000_000)
                .means("The episodes, images or videos that choose the best weights.")?,
            batch,
        };
        let kernels = keys
            .inference("model.kernels", Kernels::Fused, ..)
            .free_on_resume()
            .means("Our kernels (`fused`), those with a quicker and coarser frozen encoder (`bfloat16`), or Burn's own operations (`plain`).")?;
        let mut interval =
            |name, meaning| keys.training(name, 1, 1..=MAX_COUNT).free_on_resume().means(meaning);
        Ok(Self {
            unit,
            budget,
            batch,
            optimizer,
            kernels,
            eval,
            validation_interval: interval("eval.every", "The updates between validations.")?,
            log_interval: interval("log.every", "The updates between rows of metrics.")?,
            checkpoint_interval: interval("checkpoint.every", "The updates between checkpoints.")?,
            patience: Some(patience).filter(|&validations| validations > 0),
            examples: None,
            largest_buffer: 0,
            initial_weights: None,
            teacher: None,
            donor: None,
            shares_networks: false,
            parts: Vec::from_iter((optimizer.rule == Rule::Custom).then_some(CustomPart::Optimizer)),
        })
    }

    pub(crate) fn read_examples(&mut self, keys: &mut Keys) -> Result<()> {
        let count = keys
            .training("train.examples", 0, 0..=10_000_000)
            .means("Above 0, training repeats a fixed set of this size.")?;
        self.examples = Some(count).filter(|&count| count > 0);
        Ok(())
    }

    /// Reads a key that names a run folder or a shipped tracker.
    pub(crate) fn read_weights(
        keys: &mut Keys,
        name: &'static str,
        meaning: &'static str,
    ) -> Result<Option<PathBuf>> {
        keys.training(name, String::new(), ..).reads(Text::Weights).path_means(meaning)
    }

    /// Refuses full-batch gradient descent unless the data set `is_finite`.
    pub(crate) fn require_finite_for_gd(&self, is_finite: bool, remedy: &str) -> Result<()> {
        require!(
            is_finite || self.optimizer.rule != Rule::Gd,
            "`optimizer.rule` gd needs a finite data set, but {remedy}"
        );
        Ok(())
    }

    /// The work of one step of the optimizer.
    pub(crate) fn step_work(&self) -> Work {
        let muon = if self.optimizer.rule == Rule::Muon { MUON_LAUNCHES } else { 0.0 };
        Work { launches: STEP_LAUNCHES + muon, ..Work::default() }
    }

    /// The work of a training whose budget counts episodes, given that of one `batch` without the optimizer.
    pub(crate) fn training_work(&self, batch: Work) -> Work {
        (batch + self.step_work()) * (self.budget as f64 / self.batch as f64)
    }

    /// The work of a test, given that of one `batch`.
    pub(crate) fn evaluation_work(&self, batch: Work) -> Work {
        (batch + Work::READ_BACK) * (self.eval.test_episodes as f64 / self.batch as f64)
    }
}

fn read_optimizer(keys: &mut Keys) -> Result<OptimizerConfig> {
    use Rule::{AdaGrad, Adam, AdamW, AmsGrad, Lion, Momentum, Muon, Nesterov, RmsProp};

    let default = OptimizerConfig::default();
    let unset = |keys: &mut Keys, name, meaning| keys.training(name, None, ..).means(meaning);
    let config = OptimizerConfig {
        rule: keys
            .training("optimizer.rule", default.rule, ..)
            .means("The update rule, or `custom` for a program's own.")?,
        builtin: keys
            .training("optimizer.builtin", default.builtin, ..)
            .means("Whether Burn's version of the rule runs in place of ours.")?,
        convention: keys
            .training("optimizer.convention", None, ..)
            .means("Whose defaults the unset options take: `textbook`, `burn` or `pytorch`.")?,
        lr: keys.training("optimizer.lr", default.lr, ..).free_on_resume().means("The learning rate.")?,
        schedule: keys
            .training("optimizer.schedule", default.schedule, ..)
            .free_on_resume()
            .means("The rate stays `constant`, or falls to 0 along a `linear` or a `cosine` curve.")?,
        warmup: keys
            .training("optimizer.warmup", default.warmup, ..)
            .free_on_resume()
            .means("The updates over which the rate first rises.")?,
        clip: keys
            .training("optimizer.clip", default.clip, ..)
            .free_on_resume()
            .means("The limit on the norm of all gradients together, or 0 for none.")?,
        momentum: unset(keys, "optimizer.momentum", "The decay of the velocity.")?,
        rho: unset(keys, "optimizer.rho", "The decay of RMSProp's mean square.")?,
        beta1: unset(keys, "optimizer.beta1", "The decay of the first moment.")?,
        beta2: unset(keys, "optimizer.beta2", "The decay of the second moment.")?,
        eps: unset(keys, "optimizer.eps", "The ε outside the root.")?,
        eps_root: unset(keys, "optimizer.eps_root", "The ε inside the root.")?,
        weight_decay: unset(keys, "optimizer.weight_decay", "The weight decay.")?,
    };
    config.validate()?;
    let readers: [(&[Rule], &str); 4] = [
        (&[Momentum, Nesterov, Muon], "optimizer.momentum"),
        (&[RmsProp], "optimizer.rho"),
        (&[Adam, AdamW, Muon, AmsGrad, Lion], "optimizer.beta1 optimizer.beta2"),
        (&[AdaGrad, RmsProp, Adam, AdamW, Muon, AmsGrad], "optimizer.eps optimizer.eps_root"),
    ];
    // A custom rule may read any option.
    for (rules, names) in readers.into_iter().filter(|_| config.rule != Rule::Custom) {
        keys.unused_if(
            !rules.contains(&config.rule),
            &format!("`optimizer.rule` is {}", config.rule.name()),
            names,
        );
    }
    Ok(config)
}
